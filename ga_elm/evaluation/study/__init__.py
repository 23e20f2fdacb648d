"""Studies of operators and optimisers."""
