"""Pieces of messages and notes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

_ON_COMMAND_LINE = ContextVar("on_command_line", default=False)
# The arguments that take a list in Python, and one value after another on the command line.
_LISTS = ("na", "text", "drop")


@contextmanager
def naming_flags() -> Iterator[None]:
    """Within this block, messages name the command line's flags instead of Python's arguments."""
    token = _ON_COMMAND_LINE.set(True)
    try:
        yield
    finally:
        _ON_COMMAND_LINE.reset(token)


def option(name: str, value: str | float | None = None) -> str:
    """An option as the caller would write it: `header=1` in Python, `--header 1` in a shell."""
    if not _ON_COMMAND_LINE.get():
        if value is None:
            return f"the argument `{name}`"
        return f"{name}={[value] if name in _LISTS else value!r}"
    if value is None:
        return f"--{name}"
    return f'--{name} "{value}"' if " " in str(value) else f"--{name} {value}"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def listing(items: Sequence[str | int], most: int = 10) -> str:
    """The first few items, and how many more there are."""
    shown = ", ".join(map(str, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def named_rows(rows: Sequence[int]) -> str:
    return f"row {rows[0]}" if len(rows) == 1 else f"rows {listing(rows)}"
