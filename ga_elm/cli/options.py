"""Flags that several commands share."""

import argparse
from collections.abc import Callable
from typing import Any

from ..data.dataset import TASKS, Dataset, load_dataset

_DATA_FLAGS = "target task drop text na sheet encoding separator decimal header".split()  # noqa: SIM905


def listed(kind: Callable[[str], Any] = str) -> Callable[[str], list[Any]]:
    def comma_separated(text: str) -> list[Any]:
        return [kind(item.strip()) for item in text.split(",")]

    return comma_separated


def add_reading(parser: argparse.ArgumentParser) -> Any:
    group = parser.add_argument_group("reading the file (found from its content unless given)")
    group.add_argument("--sheet", help="a workbook's sheet, by name or position")
    group.add_argument("--encoding", help="such as gbk or cp1252")
    tab = {"tab": "\t", "\\t": "\t", "space": " "}
    group.add_argument("--separator", type=lambda s: tab.get(s, s), help=", ; | tab or space")
    group.add_argument("--decimal", choices=".,", metavar="MARK", help="the decimal mark: . or ,")
    group.add_argument("--header", type=int, metavar="ROW", help="the row of names; 0 for none")
    group.add_argument("--na", action="append", metavar="VALUE", help="marks a gap; repeatable")
    return group


def add_data(parser: argparse.ArgumentParser) -> None:
    """Flags for reading a table, choosing its columns and splitting its rows."""
    add_reading(parser)
    group = parser.add_argument_group("columns (by name, or by position from 1) and rows")
    columns: Any = {"nargs": "+", "action": "extend", "metavar": "COLUMN"}
    group.add_argument("--target", **columns, help="what to predict; by default the last column")
    group.add_argument("--drop", **columns, help="columns to leave out")
    group.add_argument("--text", **columns, help="columns to read as labels, not numbers")
    group.add_argument("--task", choices=TASKS, help="by default judged from the target")
    group.add_argument("--test-size", type=float, metavar="SHARE", help="the share held out")
    group.add_argument("--ordered", action="store_true", help="hold out the last rows: time series")
    group.add_argument("--seed", type=int)


def take_datasets(sources: list[str], options: dict[str, Any]) -> list[Dataset]:
    """Load the data as the flags say, which are removed from `options`, and say what was read."""
    flags = {name: options.pop(name) for name in _DATA_FLAGS if name in options}
    datasets = [load_dataset(source, **flags) for source in sources]
    for dataset in datasets:
        print(dataset.summary(), flush=True)
    return datasets
