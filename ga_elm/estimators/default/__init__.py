"""The default GA-ELM: several kinds of hidden layer, blended by their held-out errors.

| Module       | Job                                                          |
|--------------|--------------------------------------------------------------|
| `model`      | the table of members, and the order of work                  |
| `member`     | what a member is given, and what it returns                  |
| `kernel`, `thresholds`, `small`, `linear` | a member each                   |
| `blend`      | the members' shares                                          |
| `repeats`    | narrow neurons for inputs that come again                    |
"""

from .model import fit_default

__all__ = ["fit_default"]
