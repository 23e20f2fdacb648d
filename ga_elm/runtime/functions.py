"""Three ways to tell one function's code from another's, and the outer values that it reads.

`source` is exact and outlasts a Python upgrade, but code from `exec` or a prompt has none.
`bytecode` is exact and always there, but holds for one version of Python only.
`outline` is always there and outlasts an upgrade, but misses an edit that only reorders.
"""

import ast
import dis
import linecache
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FunctionType

from .types import Json

# What a function computes does not depend on these fields of its syntax tree.
_COSMETIC_FIELDS = {"name", "decorator_list", "annotation", "returns", "kind", "type_comment"}
_Definition = ast.FunctionDef | ast.Lambda


def source(function: FunctionType) -> Json:
    """The syntax tree, without comments, layout or docstrings. None if it cannot be found."""
    code = function.__code__
    linecache.checkcache(code.co_filename)
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))  # Notebooks too.
    try:
        definitions, compiled = _parse(text)
    except SyntaxError:
        return None
    found = [node for node in definitions if _first_line(node) == code.co_firstlineno]
    # The file may have been edited since it was imported.
    twins = [twin for twin in compiled if twin.co_firstlineno == code.co_firstlineno]
    if len(found) != 1 or _outline(code) not in map(_outline, twins):
        return None
    return _syntax(found[0])


def bytecode(function: FunctionType) -> Json:
    """The instructions, each with the name or constant that it acts on."""
    steps: list[Json] = []
    for step in _instructions(function.__code__):
        if step.opname != "NOP" and not isinstance(step.argval, CodeType):
            steps.append([step.opname, _text(step.argval)])
    return steps


def outline(function: FunctionType) -> Json:
    """The outer names, attributes, constants and operators that occur, in no order."""
    return list(_outline(function.__code__))


def outer_values(function: FunctionType) -> dict[str, object]:
    """The global and enclosing variables that a function reads but never assigns."""
    steps = list(_instructions(function.__code__))
    read = {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}
    values = {name: function.__globals__[name] for name in read & function.__globals__.keys()}
    values |= enclosed_values(function)
    assigned = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    return {name: value for name, value in values.items() if name not in assigned}


def enclosed_values(function: FunctionType) -> dict[str, object]:
    """The variables of the functions that enclose this one, as far as it uses them."""
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # Not assigned yet.
            values[name] = cell.cell_contents
    return values


def _outline(code: CodeType) -> list[str]:
    words = set(code.co_freevars)
    for nested in _nested(code):
        words.update(nested.co_names)
    for step in _instructions(code):
        if step.opname == "COMPARE_OP":
            words.add(step.argval)
        elif step.opname == "BINARY_OP" and step.argrepr != "[]":  # Indexing joined these in 3.14.
            words.add(step.argrepr)
        elif step.opname in ("LOAD_CONST", "RETURN_CONST", "LOAD_SMALL_INT"):
            words.update(_literals(step.argval))
    return sorted(words)


def _literals(constant: object) -> Iterator[str]:
    """Numbers only: which texts, tuples and Nones count as constants varies between versions."""
    if isinstance(constant, slice):
        constant = (constant.start, constant.stop, constant.step)
    if isinstance(constant, tuple | frozenset):
        for item in constant:
            yield from _literals(item)
    elif isinstance(constant, int | float | complex):
        yield repr(constant)


def _text(constant: object) -> str:
    if isinstance(constant, frozenset):  # Its order changes from process to process.
        return repr(sorted(map(repr, constant)))
    return repr(constant)


def _nested(code: CodeType) -> Iterator[CodeType]:
    """The code, and that of all functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    for nested in _nested(code):
        yield from dis.get_instructions(nested)


@lru_cache(maxsize=16)
def _parse(text: str) -> tuple[list[_Definition], list[CodeType]]:
    tree = ast.parse(text)
    definitions = [node for node in ast.walk(tree) if isinstance(node, _Definition)]
    module = compile(tree, "<source>", "exec", dont_inherit=True)
    return definitions, list(_nested(module))


def _first_line(node: _Definition) -> int:
    if isinstance(node, ast.FunctionDef) and node.decorator_list:
        return node.decorator_list[0].lineno
    return node.lineno


def _syntax(node: object) -> Json:
    """Unlike `ast.dump`, this leaves out empty fields, of which each Python version adds some."""
    if isinstance(node, list):
        return [_syntax(item) for item in node if not _is_docstring(item)]
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = {
        name: _syntax(value)
        for name, value in ast.iter_fields(node)
        if name not in _COSMETIC_FIELDS and value is not None and value != []
    }
    return [type(node).__name__, fields]


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
