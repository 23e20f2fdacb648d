"""MATLAB files: the variables that have a value for each sample, side by side."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..cells import cell_text
from ..wording import listing, option
from .source import MOST_CELLS, MOST_COLUMNS, SAMPLE_ROWS, Grid, Options, Source, check_width

SIGNATURE = b"MATLAB"
Matrices: TypeAlias = dict[str, NDArray[np.generic]]


def open_matlab(path: Path, options: Options) -> Source:
    variables = dict(_variables(_load(path)))
    matrices = {name: matrix for name, matrix in variables.items() if matrix is not None}
    if not matrices:
        raise ValueError("it holds no matrix of real numbers; export a table with writetable")
    main = str(options.sheet or max(matrices, key=lambda name: matrices[name].size))
    if main not in matrices:
        raise ValueError(f"it has no matrix {main!r}; choose from {', '.join(matrices)}")

    # Samples may be rows or columns. They lie along the side that most variables share.
    lengths = sorted(matrices[main].shape, reverse=True)
    choices = [_with_length(matrices, main, length) for length in lengths]
    check_width(min(map(_width, choices)))
    choices = [choice for choice in choices if _width(choice) <= MOST_COLUMNS]
    chosen = max(choices, key=lambda choice: (options.suitability(_sample(choice)), len(choice)))

    turned = [name for name in chosen if chosen[name].shape != matrices[name].shape]
    others = [name for name in variables if name not in chosen]
    notes = [f"Read the variables {listing(list(chosen))}."]
    if turned:
        notes.append(f"Took each column of {listing(turned)} as a row.")
    if others:
        notes.append(
            f"Left out {listing(others)}, of another size or type; "
            f"{option('sheet')} chooses the main variable."
        )
    cells = pd.concat(map(pd.DataFrame, chosen.values()), axis=1, ignore_index=True)
    cells.index += 1  # The names are the first row.
    return Source(_sample(chosen), cells, notes, header=1)


def _load(path: Path) -> dict[str, NDArray[np.void]]:
    from scipy import io, sparse  # Slow to import, and other files need none of it.

    try:
        if sum(math.prod(shape) for _, shape, _ in io.whosmat(path)) > MOST_CELLS:
            raise ValueError(f"it has more values than the limit of {MOST_CELLS:,}")
        variables = io.loadmat(path, appendmat=False)
    except NotImplementedError:
        raise ValueError("it is in MATLAB's format 7.3; save it again with the flag -v7") from None
    except Exception as error:  # SciPy raises errors of many kinds on a damaged file.
        raise ValueError(f"it cannot be read as a MATLAB file: {error}") from None
    return {
        name: value.toarray() if sparse.issparse(value) else value
        for name, value in variables.items()
        if not name.startswith("__")
    }


def _variables(
    loaded: Mapping[str, NDArray[np.void]],
) -> Iterator[tuple[str, NDArray[np.generic] | None]]:
    """Each variable, or each field of a struct, as a matrix of numbers or of text, or None."""
    for name, value in loaded.items():
        if type(value) is not np.ndarray or value.size == 0 or value.ndim > 2:
            yield name, None
        elif value.dtype.names and value.size == 1:
            yield from _variables({f"{name}.{key}": value[key].item() for key in value.dtype.names})
        elif value.dtype.kind in "biuf":
            yield name, value.astype(float)
        elif value.dtype.kind == "U":
            yield name, value.astype(object).reshape(-1, 1)
        elif value.dtype == object and all(np.size(cell) <= 1 for cell in value.flat):
            cells = [cell.item() if cell.size else None for cell in value.flat]
            yield name, np.array(cells, dtype=object).reshape(value.shape)
        else:
            yield name, None


def _with_length(matrices: Matrices, main: str, length: int) -> Matrices:
    """The matrices with a side of this length, as columns: the main one, then the widest first."""
    columns = {
        name: matrix if len(matrix) == length else matrix.T
        for name, matrix in matrices.items()
        if length in matrix.shape
    }
    order = sorted(columns, key=lambda name: (name != main, -columns[name].shape[1]))
    return {name: columns[name] for name in order}


def _width(matrices: Matrices) -> int:
    return sum(matrix.shape[1] for matrix in matrices.values())


def _sample(matrices: Matrices) -> Grid:
    names = []
    for name, matrix in matrices.items():
        width = matrix.shape[1]
        names += [name] if width == 1 else [f"{name} {place + 1}" for place in range(width)]
    rows = np.hstack([matrix[:SAMPLE_ROWS].astype(object) for matrix in matrices.values()])
    return [names, *(["" if pd.isna(cell) else cell_text(cell) for cell in row] for row in rows)]
