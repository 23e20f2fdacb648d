"""A report, built up section by section and then written to a folder."""

import base64
import re
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
from tabulate import tabulate

from ..runtime.files import atomic_write, write_text
from .style import render

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2330; background: #fff;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #d5dae2 }
.lead { font-size: 1.15rem; padding: 1rem; background: #eef4fb; border-left: 4px solid #27b }
figure { margin: 1.5rem 0; overflow-x: auto }
figcaption { color: #525b6b; font-size: .9rem; margin-bottom: .4rem }
img { max-width: 100% }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .7rem; border-bottom: 1px solid #e2e6ec; text-align: left }
summary { cursor: pointer; color: #1f5f99 }
"""


class Page:
    """Collects report.html, figures/ (PNG and PDF) and tables/ (Markdown and LaTeX)."""

    def __init__(self, title: str, lead: str) -> None:
        self._title = escape(title)
        self._body = [f"<h1>{self._title}</h1>", f'<p class="lead">{escape(lead)}</p>']
        self._files: dict[str, bytes] = {}

    def heading(self, text: str) -> None:
        self._body.append(f"<h2>{escape(text)}</h2>")

    def paragraph(self, text: str) -> None:
        self._body.append(f"<p>{escape(text)}</p>")

    def figure(self, name: str, figure: Any, caption: str) -> None:
        self._files[f"figures/{name}.png"] = png = render(figure, "png")
        figure.set_layout_engine("none")  # Laying it out again would double the time.
        self._files[f"figures/{name}.pdf"] = render(figure, "pdf")
        source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
        width = round(96 * figure.get_figwidth())
        self._captioned(caption, f'<img src="{source}" width="{width}" alt="{escape(caption)}">')

    def table(self, name: str, table: pd.DataFrame, caption: str, folded: bool = False) -> None:
        self._files[f"tables/{name}.md"] = as_markdown(table).encode()
        self._files[f"tables/{name}.tex"] = _as_latex(table).encode()
        html = as_text(table, "html")
        self._captioned(
            caption, f"<details><summary>Show</summary>{html}</details>" if folded else html
        )

    def write(self, folder: Path) -> Path:
        for name, content in self._files.items():
            with atomic_write(folder / name) as file:
                file.write(content)
        head = (
            '<!doctype html><html lang="en"><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<title>{self._title}</title><style>{_STYLE}</style>"
        )
        write_text(folder / "report.html", "\n".join([head, *self._body, "</html>"]))
        return folder / "report.html"

    def _captioned(self, caption: str, html: str) -> None:
        self._body.append(f"<figure><figcaption>{escape(caption)}</figcaption>{html}</figure>")


def number(value: Any, digits: int = 4) -> str:
    if not isinstance(value, float):
        return " ".join(str(value).split())
    return (
        "–"
        if value != value
        else f"{value:.0f}"
        if 10**digits <= abs(value) < 1e9
        else f"{value:.{digits}g}"
    )


def as_text(table: pd.DataFrame, style: str = "simple") -> str:
    cells = table.astype(object).map(number).to_numpy()
    return tabulate(cells, [*map(number, table.columns)], style, disable_numparse=True)


def as_markdown(table: pd.DataFrame) -> str:
    def plain(value: Any) -> str:
        return re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", number(value))

    return as_text(table.astype(object).map(plain).rename(columns=plain), "github") + "\n"


def _as_latex(table: pd.DataFrame) -> str:
    # After a row's closing \\, LaTeX would read a leading [ or * as that command's argument.
    latex = re.sub(r"(?m)^ (?=[\[*])", " {}", as_text(table, "latex_booktabs"))
    return latex.replace("|", r"\textbar{}") + "\n"
