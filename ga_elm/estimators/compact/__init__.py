"""The compact GA-ELM: evolution chooses inputs and size, and gradients the weights.

| Module      | Job                                                               |
|-------------|-------------------------------------------------------------------|
| `parents`   | large networks under a group penalty, which also rank the inputs  |
| `variation` | the first structures, and the mutation                            |
| `search`    | NSGA-II over structures, on one set of rows                       |
| `choice`    | the held-out loss, the front, and the member to predict with      |
| `model`     | which rows steer and which calibrate; the final networks          |
"""

from .model import fit_compact

__all__ = ["fit_compact"]
