"""A report, built up section by section and then written to a folder."""

import base64
import re
from html import escape
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from ..runtime.files import write_together
from .style import render
from .tables import as_latex, as_markdown, as_text

REPORT = "report.html"
_SCREEN_PIXELS_PER_INCH = 135  # A figure as wide as a journal's page then fills the report's.
_FORMATS = {"figures": ("png", "pdf"), "tables": ("md", "tex")}
# A report names its own files, so that the next one can remove those that it has no use for.
_OWN_FILE = re.compile(r'<figure id="((?:figures|tables)/[\w=-]+)">')
# Those of version 0.1 did not. These are the ones that they wrote for some data only.
_UNNAMED_FILES = [
    "figures/confusion",
    "figures/convergence",
    "figures/roc",
    "tables/failures",
    *(f"figures/errors-{target}" for target in range(1, 7)),
]
_OUR_MARK = '<p class="lead">'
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

    def details(self, lines: list[str]) -> None:
        """The first line, with the others folded away beneath it."""
        items = "".join(f"<li>{escape(line)}</li>" for line in lines[1:])
        self._body.append(
            f"<details><summary>{escape(lines[0])}</summary><ul>{items}</ul></details>"
        )

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        png = render(figure, "png")
        self._files[f"figures/{name}.png"] = png
        figure.set_layout_engine("none")  # Laying it out again would double the time.
        self._files[f"figures/{name}.pdf"] = render(figure, "pdf")
        source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
        width = round(_SCREEN_PIXELS_PER_INCH * figure.get_figwidth())
        image = f'<img src="{source}" width="{width}" alt="{escape(caption)}">'
        self._captioned(f"figures/{name}", caption, image)

    def table(self, name: str, table: pd.DataFrame, caption: str, folded: bool = False) -> None:
        self._files[f"tables/{name}.md"] = as_markdown(table).encode()
        self._files[f"tables/{name}.tex"] = as_latex(table).encode()
        html = as_text(table, "html")
        if folded:
            html = f"<details><summary>Show</summary>{html}</details>"
        self._captioned(f"tables/{name}", caption, html)

    def attach(self, name: str, content: bytes) -> None:
        """A further file that is written with the report, or not at all."""
        self._files[name] = content

    def write(self, folder: Path) -> Path:
        """Replace the folder's report and its files, all together."""
        head = (
            '<!doctype html><html lang="en"><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<title>{self._title}</title><style>{_STYLE}</style>"
        )
        html = "\n".join([head, *self._body, "</html>"])
        contents = {folder / name: content for name, content in self._files.items()}
        contents[folder / REPORT] = html.encode()
        write_together(contents, remove=report_files(folder))
        return folder / REPORT

    def _captioned(self, name: str, caption: str, html: str) -> None:
        self._body.append(
            f'<figure id="{escape(name)}"><figcaption>{escape(caption)}</figcaption>{html}</figure>'
        )


def report_files(folder: Path) -> list[Path]:
    """The figures and tables of the report in `folder`. Files that the user added are not."""
    if not (folder / REPORT).is_file():
        return []
    html = (folder / REPORT).read_text(encoding="utf-8", errors="replace")
    if _OUR_MARK not in html:  # Another program's report.
        return []
    files = []
    for name in _OWN_FILE.findall(html) or _UNNAMED_FILES:
        kind = name.partition("/")[0]
        files += [folder / f"{name}.{suffix}" for suffix in _FORMATS[kind]]
    return files
