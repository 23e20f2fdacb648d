"""Which activation, and which p, is best on this data?"""

from common import study

variants = {f"p = {p}": {"p": p} for p in (5, 1, 2, 10)}
study(__doc__, variants | {name: {"activation": name} for name in ("sigmoid", "tanh", "relu")})
