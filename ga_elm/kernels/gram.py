"""The compiled fitness: hidden layer, Gram matrix, ridge solve, and a bound on their error.

Kernels work on one block of the design matrix `[1, H, Y]ᵀ` at a time, so their memory does not
grow with the rows. `first` is the row of the first neuron: 1 with an intercept, else 0.
"""

from typing import Any

import numpy as np

from ..network.activations import activate
from .compiled import kernel, step
from .rows import Rows
from .simd import TILE, add_dots, dot, dpotrf, dpotri, dtrtri, multiply, take_ticket


@kernel
def fill_hidden(inputs: np.ndarray, W: np.ndarray, constants: Any, H: np.ndarray) -> None:
    multiply(W, inputs, H)
    activate(H.ravel(), None, constants)


@kernel
def complete_design(rows: Rows, block: int, first: int, design: np.ndarray) -> None:
    """Put the ones and targets around H, weight the rows, and blank the padding."""
    size, width = design.shape
    for r in range(width * first):
        design[0, r] = 1
    for output in range(rows.targets.shape[1]):
        source, target = rows.targets[block, output], design[size - rows.targets.shape[1] + output]
        for r in range(width):
            target[r] = source[r]
    used = rows.n_rows - block * width
    if rows.roots.size:
        roots = rows.roots[block, 0]
        for i in range(size):
            for r in range(width):
                design[i, r] *= roots[r]
    elif used < width:
        for i in range(size):
            padding = design[i, used:]
            for r in range(len(padding)):
                padding[r] = 0


@kernel
def add_gram(
    rows: Rows, W: np.ndarray, constants: Any, first: int, design: np.ndarray, gram: np.ndarray
) -> None:
    """Add the lower triangle of `[1, H, Y]ᵀ [1, H, Y]` to `gram`."""
    for block in range(len(rows.inputs)):
        fill_hidden(rows.inputs[block], W, constants, design[first : first + len(W)])
        complete_design(rows, block, first, design)
        add_dots(design, design, gram, True)


@kernel
def add_band(design: np.ndarray, gram: np.ndarray, height: int, top: int) -> None:
    """Add some rows of one block's Gram matrix, up to the diagonal and a little beyond it."""
    bottom = top + height
    add_dots(design[top:bottom], design[:bottom], gram[top:bottom], np.bool_(False))


def empty_gram(size: int) -> np.ndarray:
    padded = -(-size // TILE) * TILE
    return np.zeros((padded, padded))


@step
def clear(matrix: np.ndarray) -> None:
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            matrix[i, j] = 0


@step
def cholesky(A: np.ndarray, size: int, scratch: np.ndarray) -> bool:
    """Factor the leading lower triangle of A in place. `scratch` is five int32."""
    # LAPACK takes everything by address, and sees a C array's lower triangle as the upper one.
    scratch[0], scratch[1], scratch[2] = ord("U"), size, A.shape[1]
    at = scratch.ctypes.data
    dpotrf(at, at + 4, A.ctypes.data, at + 8, at + 12)
    return scratch[3] == 0


@step
def back_substitute(L: np.ndarray, size: int, B: np.ndarray) -> None:
    """Solve in place for each row of B. At these sizes LAPACK's set-up outweighs the work."""
    for i in range(size):
        inverse = 1 / L[i, i]
        for b in range(len(B)):
            B[b, i] = (B[b, i] - dot(L[i, :i], B[b])) * inverse
    for i in range(size - 1, -1, -1):
        inverse = 1 / L[i, i]
        for b in range(len(B)):
            solved = B[b, i] = B[b, i] * inverse
            for j in range(i):
                B[b, j] -= solved * L[i, j]


@step
def invert(A: np.ndarray, scratch: np.ndarray) -> None:
    """After `cholesky`, replace the factor by the inverse matrix's lower triangle."""
    at = scratch.ctypes.data
    dpotri(at, at + 4, A.ctypes.data, at + 8, at + 12)


@step
def invert_factor(A: np.ndarray, scratch: np.ndarray) -> None:
    """After `cholesky`, replace the factor by its own inverse."""
    scratch[4] = ord("N")
    at = scratch.ctypes.data
    dtrtri(at, at + 16, at + 4, A.ctypes.data, at + 8, at + 12)


@kernel
def solve_gram(
    gram: np.ndarray,
    W: np.ndarray,
    first: int,
    ridge: float,
    column_sizes: np.ndarray,
    eps: float,
    coefficients: np.ndarray,
) -> tuple[float, float]:
    """Solve the ridge problem into `coefficients` (outputs × gram's width), spoiling `gram`.

    Returns the sum of squared residuals, and its relative error if the design and Gram matrices
    were rounded to `eps`. With A = HᵀH + Λ, b = HᵀY and v = A⁻¹Λβ,

        SSE = YᵀY − βᵀb − βᵀΛβ,     δSSE = δ(YᵀY) − 2 δbᵀ(β + v) + βᵀ δA (β + 2v),

    which holds while δA is small beside A's least eigenvalue.
    """
    outputs, size = len(coefficients), first + len(W)
    work = np.zeros((2 * outputs + 2, len(gram)))
    blur, scale = work[2 * outputs], work[2 * outputs + 1]
    for j in range(size):
        if j >= first:  # The norm of neuron j's rounding error, in units of eps.
            blur[j] = column_sizes[-1]
            for k in range(W.shape[1]):
                blur[j] += abs(W[j - first, k]) * column_sizes[k]
        scale[j] = gram[j, j] + eps * blur[j] ** 2
        gram[j, j] += ridge * (j >= first)
        for output in range(outputs):
            coefficients[output, j] = gram[size + output, j]

    scratch = np.zeros(5, np.int32)
    if not cholesky(gram, size, scratch):
        return np.nan, np.inf
    back_substitute(gram, size, coefficients)
    condition = 0.0
    for j in range(size):
        condition = max(condition, scale[j] / gram[j, j] ** 2)
        for output in range(outputs):
            work[output, j] = ridge * (j >= first) * coefficients[output, j]
            work[outputs + output, j] = scale[j] * coefficients[output, j]
    back_substitute(gram, size, work[: 2 * outputs])

    total = gram_error = design_error = 0.0
    for output in range(outputs):
        squares = gram[size + output, size + output]
        explained = beta_size = v_size = growth = blurred = 0.0
        for j in range(size):
            beta, v = coefficients[output, j], work[output, j]
            explained += beta * (gram[size + output, j] + ridge * (j >= first) * beta)
            beta_size += scale[j] * beta**2
            v_size += scale[j] * v**2
            growth += scale[j] * work[outputs + output, j] ** 2
            blurred += (blur[j] * (abs(beta) + abs(v))) ** 2
        total += squares - explained
        reach = np.sqrt(squares) + np.sqrt(beta_size)
        gram_error += reach * (reach + 2 * np.sqrt(v_size))
        design_error += blurred
        if beta_size > 0:  # Pivots can miss a small eigenvalue; inverse iteration finds it.
            condition = max(condition, np.sqrt(growth / beta_size))
    if not (total > 0 and eps * condition < 0.02):
        return total, np.inf
    return total, eps * (gram_error / total + np.sqrt(design_error / total))


@kernel
def score(
    rows: Rows,
    Ws: np.ndarray,
    constants: Any,
    first: int,
    ridge: float,
    eps: float,
    design: np.ndarray,
    gram: np.ndarray,
    results: np.ndarray,
    tickets: np.ndarray,
) -> None:
    """Write `solve_gram`'s two numbers for each network that no other thread has taken."""
    coefficients = np.zeros((rows.targets.shape[1], len(gram)))
    for _ in range(len(Ws)):
        i = take_ticket(tickets)
        if i >= len(Ws):
            break
        clear(gram)
        add_gram(rows, Ws[i], constants, first, design, gram)
        results[i, 0], results[i, 1] = solve_gram(
            gram, Ws[i], first, ridge, rows.sizes, eps, coefficients
        )


# The rounding that `solve_gram` assumes: several times what sums of rounded terms show.
ROUNDING = {np.float32: 2.4e-7, np.float64: 1e-15}


def solve_normal_equations(
    gram: np.ndarray, rows: Rows, W: np.ndarray, intercept: bool, ridge: float
) -> tuple[np.ndarray, float, float]:
    coefficients = np.zeros((rows.n_outputs, len(gram)))
    first, eps = int(intercept), ROUNDING[np.float64]
    squares, error = solve_gram(gram, W, first, float(ridge), rows.sizes, eps, coefficients)
    return coefficients[:, : first + len(W)].T.copy(), squares, error
