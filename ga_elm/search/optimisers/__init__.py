"""The optimisers, a file each. `base` says what one is, and `catalogue` names them."""
