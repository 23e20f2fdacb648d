"""The few operations in which a model is written down for export.

A `Vector` stands for some numbers that belong to one row of inputs. Arithmetic on vectors computes
nothing: it builds a formula, which `c_code` and `onnx_graph` each translate. All numbers are
doubles, truth values (0 or 1) and positions too.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ...runtime.types import Floats

Operand: TypeAlias = "Vector | ArrayLike"

# Long sums are formed so many terms at a time. That bounds the stack in C, and in ONNX the memory
# for each row, however many neurons there are.
BLOCK = 64


class Operation(Enum):
    INPUTS = auto()
    CONSTANT = auto()
    COUNTER = auto()  # Of the loop that a TOTAL runs.
    ENTRYWISE = auto()
    TAKE = auto()
    LOOK_UP = auto()
    JOIN = auto()
    PRODUCT = auto()
    SUM = auto()
    LARGEST = auto()
    TOTAL = auto()


@dataclass(frozen=True, eq=False)
class Vector:
    """The result of an operation. In arithmetic, a vector of width 1 is repeated as needed."""

    operation: Operation
    width: int
    operands: tuple["Vector", ...] = ()
    function: str = ""  # Of an ENTRYWISE, by its name in ONNX.
    numbers: Floats | None = None  # A CONSTANT's entries, or a LOOK_UP's table.
    count: int = 0  # The terms of a TOTAL.

    @cached_property
    def is_in_loop(self) -> bool:
        """Whether it changes from one term of a total to the next."""
        if self.operation is Operation.TOTAL:
            return False
        is_counter = self.operation is Operation.COUNTER
        return is_counter or any(operand.is_in_loop for operand in self.operands)

    def __add__(self, other: Operand) -> "Vector":
        return entrywise("Add", self, other)

    def __sub__(self, other: Operand) -> "Vector":
        return entrywise("Sub", self, other)

    def __rsub__(self, other: float) -> "Vector":
        return entrywise("Sub", other, self)

    def __mul__(self, other: Operand) -> "Vector":
        return entrywise("Mul", self, other)

    def __truediv__(self, other: Operand) -> "Vector":
        return entrywise("Div", self, other)

    def __pow__(self, exponent: float) -> "Vector":
        return entrywise("Pow", self, exponent)

    def __neg__(self) -> "Vector":
        return entrywise("Neg", self)

    def __abs__(self) -> "Vector":
        return entrywise("Abs", self)

    def exceeds(self, other: Operand) -> "Vector":
        return entrywise("Greater", self, other)

    def equals(self, other: Operand) -> "Vector":
        return entrywise("Equal", self, other)

    def at_least(self, lower: Operand) -> "Vector":
        return entrywise("Max", self, lower)

    def at_most(self, upper: Operand) -> "Vector":
        return entrywise("Min", self, upper)

    def clip(self, lower: Operand, upper: Operand) -> "Vector":
        return self.at_least(lower).at_most(upper)

    def take(self, positions: Operand) -> "Vector":
        """The entries at these positions, which must be the same for all rows."""
        places = as_vector(positions)
        return Vector(Operation.TAKE, places.width, (self, places))

    def times(self, matrix: Operand, width: int) -> "Vector":
        """The product with a matrix of `width` columns, which must be the same for all rows."""
        if self.width == 0:
            return as_vector(np.zeros(width))
        return Vector(Operation.PRODUCT, width, (self, as_vector(matrix)))

    def sum(self) -> "Vector":
        return Vector(Operation.SUM, 1, (self,)) if self.width else as_vector(0)

    def largest(self) -> "Vector":
        return Vector(Operation.LARGEST, 1, (self,))


def as_vector(operand: Operand) -> Vector:
    """A vector as it is, or else a constant. A matrix is laid out row by row."""
    if isinstance(operand, Vector):
        return operand
    numbers = np.asarray(operand, np.float64).ravel()
    return Vector(Operation.CONSTANT, len(numbers), numbers=numbers)


def entrywise(function: str, *operands: Operand) -> Vector:
    vectors = tuple(map(as_vector, operands))
    (width,) = np.broadcast_shapes(*[(vector.width,) for vector in vectors])
    return Vector(Operation.ENTRYWISE, width, vectors, function)


def where(condition: Vector, if_so: Operand, otherwise: Operand) -> Vector:
    return entrywise("Where", condition, if_so, otherwise)


def join(vectors: Sequence[Vector]) -> Vector:
    parts = tuple(vector for vector in vectors if vector.width)
    if len(parts) == 1:
        return parts[0]
    return Vector(Operation.JOIN, sum(part.width for part in parts), parts)


def look_up(table: ArrayLike, positions: Vector) -> Vector:
    """The table's row at a position or, for several positions, the sum of their rows."""
    rows = np.asarray(table, np.float64)
    rows = rows.reshape(len(rows), rows[0].size)
    if positions.operation is Operation.CONSTANT:
        return as_vector(rows[np.asarray(positions.numbers, int)].sum(axis=0))
    return Vector(Operation.LOOK_UP, rows.shape[1], (positions,), numbers=rows)


def total(count: int, term: Callable[[Vector], Vector]) -> Vector:
    """term(0) + … + term(count − 1), as a loop. A term may not hold a total of its own."""
    if count == 1:
        return term(as_vector(0))
    body = term(Vector(Operation.COUNTER, 1))
    return Vector(Operation.TOTAL, body.width, (body,), count=count)


def in_blocks(array: ArrayLike) -> Floats:
    """The array's rows in equal blocks of at most BLOCK, the last filled up with zeros."""
    rows = np.asarray(array, np.float64)
    count = max(1, math.ceil(len(rows) / BLOCK))
    size = max(1, math.ceil(len(rows) / count))
    padded = np.zeros((count * size, *rows.shape[1:]))
    padded[: len(rows)] = rows
    return padded.reshape(count, size, *rows.shape[1:])


def narrowed(numbers: Floats) -> Floats:
    """The numbers in single precision if that loses nothing, which halves a large table."""
    with np.errstate(over="ignore"):
        singles = numbers.astype(np.float32)
    return singles if np.isfinite(singles).all() and np.array_equal(singles, numbers) else numbers


def loop_body(total: Vector) -> list[Vector]:
    """The vectors that a total computes anew for each term, in order."""
    return in_order(total.operands[0], only_its_loop=True)


def in_order(result: Vector, only_its_loop: bool = False) -> list[Vector]:
    """Every vector that the result needs, each after its operands, and then the result."""
    ordered: dict[Vector, None] = {}

    def visit(vector: Vector) -> None:
        if vector not in ordered and (vector.is_in_loop or not only_its_loop):
            for operand in vector.operands:
                visit(operand)
            ordered[vector] = None

    visit(result)
    return list(ordered)
