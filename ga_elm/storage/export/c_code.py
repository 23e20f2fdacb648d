"""A formula as C statements.

A vector that is read once is written into its reader's expression. The others are stored in one
array on the stack, `work`, whose places are used again as soon as nothing will read them.
"""

import math
import textwrap
from collections import Counter

import numpy as np

from .formulas import Operation, Vector, in_order, loop_body, narrowed

_FUNCTIONS = {
    "Add": "({} + {})",
    "Sub": "({} - {})",
    "Mul": "({} * {})",
    "Div": "({} / {})",
    "Neg": "(-{})",
    "Abs": "fabs({})",
    "Min": "fmin({}, {})",
    "Max": "fmax({}, {})",
    "Pow": "pow({}, {})",
    "Exp": "exp({})",
    "Log": "log({})",
    "Sqrt": "sqrt({})",
    "Tanh": "tanh({})",
    "Greater": "(double)({} > {})",
    "Equal": "(double)({} == {})",
    "Where": "({} > 0.0 ? {} : {})",
}
_NUMBERS_PER_LINE = 6
_INDENT = "    "


class Statements:
    """The code that fills `outputs` from `inputs`.

    Attributes
    ----------
    lines : the statements
    tables : the definitions of the constants that they read, whose names start with `prefix`
    work_size : the length that the array `work` must have
    """

    def __init__(self, result: Vector, prefix: str) -> None:
        self.lines: list[str] = []
        self.tables: list[str] = []
        self.work_size = 1
        self._prefix = prefix
        self._table_names: dict[Vector, str] = {}
        self._starts: dict[Vector, int] = {}  # In `work`, of the vectors that are there now.

        vectors = in_order(result)
        self._stored = _worth_storing(vectors)
        outer = [vector for vector in vectors if vector in self._stored and not vector.is_in_loop]
        last_readers = {read: reader for reader in [*outer, result] for read in self._reads(reader)}
        for vector in outer:
            self.lines += self._store(vector)
            for held in list(self._starts):
                if held.is_in_loop or last_readers.get(held) is vector:
                    del self._starts[held]
        self.lines += _loop("j", result.width, [f"outputs[j] = {self._entry(result, 'j')};"])

    def _reads(self, vector: Vector) -> set[Vector]:
        """The vectors from before the statement that computes this one, which it reads."""
        reads = set()
        for operand in vector.operands:
            is_earlier = operand in self._stored and not operand.is_in_loop
            reads |= {operand} if is_earlier else self._reads(operand)
        return reads

    def _store(self, vector: Vector) -> list[str]:
        start = self._reserve(vector)
        target = self._entry(vector, "j")
        first = vector.operands[0]
        if _is_expression(vector):
            return _loop("j", vector.width, [f"{target} = {self._expression(vector, 'j')};"])
        if vector.operation is Operation.JOIN:
            lines = []
            for part in vector.operands:
                lines += _loop("j", part.width, [f"work[{start} + j] = {self._entry(part, 'j')};"])
                start += part.width
            return lines
        if vector.operation is Operation.LARGEST:
            larger = f"{target} = fmax({target}, {self._entry(first, 'i')});"
            return [f"{target} = -HUGE_VAL;", *_loop("i", first.width, [larger])]

        # All the others are sums.
        zeros = _loop("j", vector.width, [f"{target} = 0.0;"])
        if vector.operation is Operation.TOTAL:
            inner = [part for part in loop_body(vector) if part in self._stored]
            body = [line for part in inner for line in self._store(part)]
            body += _loop("j", vector.width, [f"{target} += {self._entry(first, 'j')};"])
            return zeros + _loop("counter", vector.count, body)
        if vector.operation is Operation.PRODUCT:
            term = f"x * {self._entry(vector.operands[1], f'i * {vector.width} + j')}"
        elif vector.operation is Operation.LOOK_UP:
            term = self._table_entry(vector, f"(long)x * {vector.width} + j")
        else:
            term = "x"
        body = [f"const double x = {self._entry(first, 'i')};"]
        body += _loop("j", vector.width, [f"{target} += {term};"])
        return zeros + _loop("i", first.width, body)

    def _reserve(self, vector: Vector) -> int:
        """Give the vector the first gap in `work` that is wide enough."""
        start = 0
        for held in sorted(self._starts, key=self._starts.__getitem__):
            if self._starts[held] - start >= vector.width:
                break
            start = self._starts[held] + held.width
        self._starts[vector] = start
        self.work_size = max(self.work_size, start + vector.width)
        return start

    def _entry(self, vector: Vector, index: str) -> str:
        """The C expression for one of the vector's entries."""
        if vector not in self._stored:
            return self._expression(vector, index if vector.width > 1 else "0")
        start = self._starts[vector]
        return f"work[{start} + {index}]" if vector.width > 1 else f"work[{start}]"

    def _expression(self, vector: Vector, index: str) -> str:
        operands = vector.operands
        match vector.operation:
            case Operation.INPUTS:
                return f"inputs[{index}]"
            case Operation.COUNTER:
                return "(double)counter"
            case Operation.CONSTANT if vector.width == 1:
                return _literal(np.asarray(vector.numbers).item())
            case Operation.CONSTANT:
                return self._table_entry(vector, index)
            case Operation.TAKE:
                return self._entry(operands[0], self._position(operands[1], index))
            case Operation.LOOK_UP:
                row = self._position(operands[0], "0")
                return self._table_entry(vector, f"{row} * {vector.width} + {index}")
        return _FUNCTIONS[vector.function].format(*[self._entry(part, index) for part in operands])

    def _position(self, vector: Vector, index: str) -> str:
        if vector.operation is Operation.COUNTER:
            return "counter"
        return f"(long){self._entry(vector, index)}"

    def _table_entry(self, vector: Vector, index: str) -> str:
        if vector not in self._table_names:
            name = f"{self._prefix}_table{len(self.tables)}"
            self._table_names[vector] = name
            self.tables.append(_table(name, vector))
        return f"(double){self._table_names[vector]}[{index}]"


def _is_expression(vector: Vector) -> bool:
    """Whether each entry can be computed without a loop."""
    if vector.operation is Operation.LOOK_UP:
        return vector.operands[0].width == 1
    return vector.operation in (Operation.ENTRYWISE, Operation.TAKE)


def _worth_storing(vectors: list[Vector]) -> set[Vector]:
    """The vectors that need a loop, and those whose entries would be computed more than once."""
    readings = Counter(operand for vector in vectors for operand in vector.operands)
    stored = set()
    for vector in vectors:
        if vector.operands and not _is_expression(vector):
            stored.add(vector)
        for operand in vector.operands:
            is_repeated = (
                readings[operand] > 1
                or (vector.is_in_loop and not operand.is_in_loop)
                or (_is_expression(vector) and operand.width < vector.width)
            )
            if is_repeated and operand.operands:
                stored.add(operand)
    return stored


def _loop(index: str, count: int, body: list[str]) -> list[str]:
    head = f"for (long {index} = 0; {index} < {count}; ++{index}) {{"
    return [head, *[_INDENT + line for line in body], "}"]


def _literal(number: float) -> str:
    """Python's shortest digits give the same double in C."""
    digits = "HUGE_VAL" if math.isinf(number) else repr(abs(number))
    return f"(-{digits})" if number < 0 else digits


def _table(name: str, vector: Vector) -> str:
    numbers = narrowed(np.asarray(vector.numbers).ravel())
    if numbers.dtype == np.float32:
        c_type = "float"
        literals = [f"{digits}f" for digits in numbers.astype(str).tolist()]
    else:
        c_type = "double"
        literals = [repr(number).replace("inf", "HUGE_VAL") for number in numbers.tolist()]
    starts = range(0, len(literals), _NUMBERS_PER_LINE)
    rows = ",\n".join(", ".join(literals[start : start + _NUMBERS_PER_LINE]) for start in starts)
    return (
        f"static const {c_type} {name}[{len(literals)}] = {{\n{textwrap.indent(rows, _INDENT)}\n}};"
    )
