"""Searches for the array that minimises an objective. Knows nothing of ELMs."""
