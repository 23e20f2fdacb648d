"""Activations, layers and readouts: the mathematics of an ELM."""
