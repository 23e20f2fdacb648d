import argparse
from pathlib import Path

from ..reporting.convergence import X_AXES, plot_convergence
from ..reporting.style import new_figure, save_figure
from .output import add_output, refuse_existing, unused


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
    add_output(parser, "the figure's file: .png, .pdf or .svg")


def run(logs: list[str], out: Path | None = None, overwrite: bool = False, **axes: str) -> None:
    out = out or unused(Path("convergence.png"))
    out = out if out.suffix else out / "convergence.png"
    refuse_existing(out, overwrite)
    groups: dict[str, list[Path]] = {}
    for log in logs:
        label, _, name = (
            ("", "", log) if Path(log).exists() or "=" not in log else log.partition("=")
        )
        path = Path(name)
        if not path.is_dir():
            groups.setdefault(label or str(path.with_suffix("")), []).append(path)
        elif not (files := sorted(path.rglob("*.csv"))):
            raise ValueError(f"{path} holds no logs")
        else:
            for file in files:
                groups.setdefault(label or str(file.parent.relative_to(path.parent)), []).append(
                    file
                )
    figure, ax = new_figure(8.5)
    plot_convergence(groups, ax=ax, **axes)
    save_figure(figure, out)
    print(f"Wrote {out}")
