"""Scores input weights. Knows nothing of DEAP."""
