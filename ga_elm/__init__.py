"""A DEAP plugin that evolves the input weights of Extreme Learning Machines."""

import lazy_loader

# The public names are listed in __init__.pyi. They load on first use, so that a program
# pays only for the libraries that it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
