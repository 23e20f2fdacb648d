"""Files that are replaced whole or not at all, and versioned archives that hold no pickle."""

import json
import os
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

PathLike = str | os.PathLike[str]


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` only once it is complete."""
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with temporary.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: PathLike, text: str, encoding: str = "utf-8") -> None:
    with atomic_write(path) as file:
        file.write(text.encode(encoding))


def check_version(path: PathLike, found: float, supported: int) -> None:
    if found > supported:
        raise ValueError(
            f"{path} has format version {found:g}, newer than {supported}; upgrade ga_elm"
        )


@contextmanager
def reading(path: PathLike, kind: str) -> Iterator[None]:
    """Report any failure to make sense of a file as one error that names the file."""
    try:
        yield
    except (FileNotFoundError, PermissionError, IsADirectoryError):
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0][:200]
        raise ValueError(f"{path} is damaged or is not a ga_elm {kind} ({cause})") from error


def write_archive(
    path: PathLike, kind: str, version: int, header: dict[str, Any], arrays: dict[str, Any]
) -> None:
    """Write an npz file whose entry `header` is JSON, as UTF-8 bytes."""
    text = json.dumps({"format": f"ga_elm {kind}", "version": version, **header})
    with atomic_write(path) as file:
        np.savez(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)


def read_archive(
    path: PathLike, kind: str, version: int
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    with reading(path, kind), zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > 100 * os.path.getsize(path):
            raise ValueError("it unpacks to over 100 times its size")
        if entry := archive.testzip():
            raise ValueError(f"the checksum of {entry} is wrong")
        arrays = {
            name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), False)
            for name in archive.namelist()
        }
        header = json.loads(arrays.pop("header").tobytes())
        if header["format"] != f"ga_elm {kind}":
            raise ValueError(f"it is a {header['format']}")
        found = float(header["version"])
    check_version(path, found, version)
    return header, arrays
