"""Flags that several commands share."""

import argparse
from collections.abc import Callable
from typing import Any, TypeVar

from ..data.dataset import TASKS, Dataset, load_dataset
from ..data.frames import ReadingOptions
from ..data.wording import naming_flags

Item = TypeVar("Item")

_DATA_FLAGS = ("target", "task", *ReadingOptions.__annotations__)
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def listed(kind: Callable[[str], Item | str] = str) -> Callable[[str], list[Item | str]]:
    """The type of a flag that takes several values, parted by commas."""

    def comma_separated(text: str) -> list[Item | str]:
        return [kind(item.strip()) for item in text.split(",")]

    return comma_separated


def add_reading(parser: argparse.ArgumentParser) -> None:
    """Flags for what a file may leave open."""
    group = parser.add_argument_group("reading the file (found from its content unless given)")
    group.add_argument("--sheet", help="a workbook's sheet, or a MATLAB file's main variable")
    group.add_argument("--encoding", help="such as gbk or cp1252")
    group.add_argument("--separator", type=_separator, help=", ; | tab or space")
    group.add_argument(
        "--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: . or ,"
    )
    group.add_argument("--header", type=int, metavar="ROW", help="the row of names; 0 for none")
    group.add_argument("--na", action="append", metavar="VALUE", help="marks a gap; repeatable")


def add_data(parser: argparse.ArgumentParser) -> None:
    """Flags for reading a table, choosing its columns and splitting its rows."""
    add_reading(parser)
    group = parser.add_argument_group("columns (by name, or by position from 1) and rows")
    for flag, explanation in (
        ("--target", "what to predict; by default the last column"),
        ("--drop", "columns to leave out"),
        ("--text", "columns to read as labels, not numbers"),
    ):
        group.add_argument(flag, nargs="+", action="extend", metavar="COLUMN", help=explanation)
    group.add_argument("--task", choices=TASKS, help="by default judged from the target")
    group.add_argument("--test-size", type=float, metavar="SHARE", help="the share held out")
    group.add_argument(
        "--ordered",
        action=argparse.BooleanOptionalAction,
        help="hold out the last rows, or shuffled ones; by default the last if dates are in order",
    )
    group.add_argument("--seed", type=int)


def take_datasets(sources: list[str], options: dict[str, Any]) -> list[Dataset]:
    """Load the data as the flags say, which are removed from `options`, and say what was read."""
    flags = {name: options.pop(name) for name in _DATA_FLAGS if name in options}
    with naming_flags():
        datasets = [load_dataset(source, **flags) for source in sources]
    for dataset in datasets:
        print(dataset.summary(), flush=True)
    return datasets


def _separator(text: str) -> str:
    return _SEPARATOR_NAMES.get(text, text)
