"""Which activation, and which p, is best on this data?"""

from common import study

# The default comes first, as the baselines take the first variant's network.
variants = {f"p = {p}": {"p": p} for p in (5, 1, 2, 10)}
variants |= {name: {"activation": name} for name in ("sigmoid", "tanh", "relu")}
study(__doc__, variants)
