"""Names for the kinds of value that pass between layers."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating]
Indices: TypeAlias = NDArray[np.integer]
Mask: TypeAlias = NDArray[np.bool_]

RandomState: TypeAlias = int | np.random.Generator | np.random.RandomState | None
Json: TypeAlias = "bool | int | float | str | list[Json] | dict[str, Json] | None"
