"""`ga-elm plot`: a convergence figure from saved logs."""

import argparse
from collections import defaultdict
from pathlib import Path

from ..reporting.convergence import X_AXES, plot_convergence
from ..reporting.style import COLUMN_WIDTH, PAGE_WIDTH, PANEL_HEIGHT, new_figure, save_figure
from ..reporting.text import legend_height
from .output import add_output, refuse_existing, unused

_WIDTHS = {"column": COLUMN_WIDTH, "page": PAGE_WIDTH}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "logs",
        nargs="+",
        metavar="LOG",
        help="a log, or a folder of them to draw as a median with a band; "
        "LABEL=LOG names it, and logs with one label form a group",
    )
    parser.add_argument("--x", choices=X_AXES)
    parser.add_argument("--y", metavar="COLUMN", help="such as best, avg, validation or diversity")
    parser.add_argument("--ylabel", metavar="TEXT", help="the loss and its unit")
    parser.add_argument("--width", choices=_WIDTHS, help="in a two-column journal")
    add_output(parser, "the figure's file: .png, .pdf or .svg")


def run(
    logs: list[str],
    out: Path | None = None,
    overwrite: bool = False,
    width: str = "column",
    **axes: str,
) -> None:
    out = out or unused(Path("convergence.png"))
    if not out.suffix:
        out = out / "convergence.png"
    refuse_existing(out, overwrite)
    groups = _groups(logs)
    figure, ax = new_figure(_WIDTHS[width], PANEL_HEIGHT + legend_height(groups, _WIDTHS[width]))
    plot_convergence(groups, ax=ax, **axes)
    save_figure(figure, out)
    print(f"Wrote {out}")


def _groups(arguments: list[str]) -> dict[str, list[Path]]:
    """The logs by label. Without one, a file is named for itself and a group for its folder."""
    groups = defaultdict(list)
    for argument in arguments:
        label, path = _label_and_path(argument)
        if not path.is_dir():
            groups[label or str(path.with_suffix(""))].append(path)
            continue
        files = sorted(path.rglob("[!.]*.csv"))  # Hidden files, such as macOS's, are no logs.
        if not files:
            raise ValueError(f"{path} holds no logs")
        for file in files:
            groups[label or str(file.parent.relative_to(path.parent))].append(file)
    return groups


def _label_and_path(argument: str) -> tuple[str, Path]:
    if "=" not in argument or Path(argument).exists():  # A study's folders have "=" in their names.
        return "", Path(argument)
    label, _, path = argument.partition("=")
    return label, Path(path)
