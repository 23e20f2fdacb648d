"""How an individual stands for an array."""
