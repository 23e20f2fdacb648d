"""Fair comparisons: of operators, and of models."""
