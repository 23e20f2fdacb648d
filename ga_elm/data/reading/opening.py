"""Opening a file of any kind, which its first bytes tell."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...runtime.files import PathLike
from ..wording import option
from . import matlab, workbooks
from .source import MOST_BYTES, Options, Source, check_width
from .text_files import TextFile

_START_BYTES = 2**23  # A text file's encoding is judged from so many.


def open_source(path: Path, options: Options) -> Source:
    if path.exists() and not path.is_file():
        raise ValueError("it is not a regular file")
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"the file is larger than the limit of {MOST_BYTES // 2**30} GiB")
    with path.open("rb") as file:
        start = file.read(_START_BYTES)

    is_matlab = start.startswith(matlab.SIGNATURE) or path.suffix.lower() == ".mat"
    if start.startswith(workbooks.SIGNATURES):
        source = workbooks.open_workbook(path, options)
    elif is_matlab and b"\0" in start:  # MATLAB's `save -ascii` writes text.
        source = matlab.open_matlab(path, options)
    else:
        source = TextFile(path, _whole_lines(start), options)
    if not any(map(any, source.sample)):
        raise ValueError("it holds no table")
    check_width(max(map(len, source.sample)))
    return source


def _whole_lines(start: bytes) -> bytes:
    """Without the last line, if that was cut off, perhaps in the middle of a character."""
    if len(start) < _START_BYTES:
        return start
    end = start.rfind(b"\n") + 1 or start.rfind(b"\r") + 1 or len(start)
    if b"\0" in start:  # In UTF-16 a character has two bytes.
        end += end % 2
    return start[:end]


@contextmanager
def naming_file(path: PathLike) -> Iterator[None]:
    """Start the message of any error in reading with the file's name."""
    try:
        yield
    except UnicodeError as error:
        encoding = getattr(error, "encoding", "its encoding")
        raise ValueError(
            f"{path}: not all is text in {encoding}; set {option('encoding')}"
        ) from None
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {str(error).strip()}") from None
