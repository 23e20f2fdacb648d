"""Files that are replaced whole or not at all, and versioned archives that hold no pickle."""

import json
import os
import shutil
import uuid
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from numpy.typing import NDArray

PathLike: TypeAlias = str | os.PathLike[str]
# Parsed JSON. Each format checks its own fields as it reads them, inside `reading`.
Document: TypeAlias = dict[str, Any]

# Our archives are not compressed, so one that unpacks to far more is a decompression bomb.
_MOST_EXPANSION = 100
_LONGEST_CAUSE = 200  # Characters. A parser's message may quote a whole damaged file.


def scratch_name(folder: Path) -> Path:
    """An unused, hidden name. `tempfile` would make it private, and the results with it."""
    return folder / f".partial-{uuid.uuid4().hex}"


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` only once it is complete."""
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = scratch_name(target.parent)
    try:
        with _blaming(path):
            with _synced(temporary) as file:
                yield file
            temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: PathLike, text: str, encoding: str = "utf-8") -> None:
    with atomic_write(path) as file:
        file.write(text.encode(encoding))


def write_together(contents: Mapping[Path, bytes], remove: Iterable[Path] = ()) -> None:
    """Write some files and remove others, or else leave all of them as they were."""
    removed = [path for path in remove if path not in contents and path.is_file()]
    targets = [*removed, *contents]
    drafts = {path: scratch_name(path.parent) for path in contents}
    backups = {path: scratch_name(path.parent) for path in targets if path.exists()}
    try:
        # All that needs disk space comes first. After that, there are only renames to undo.
        for path, backup in backups.items():
            with _blaming(path):
                shutil.copy2(path, backup)
        for path, draft in drafts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with _blaming(path), _synced(draft) as file:
                file.write(contents[path])
        _swap(targets, drafts, backups)
    finally:
        for leftover in [*drafts.values(), *backups.values()]:
            if leftover.exists():
                leftover.unlink()


def _swap(targets: list[Path], drafts: dict[Path, Path], backups: dict[Path, Path]) -> None:
    """Put each target's draft in its place, or remove it if it has none. Undo all on failure."""
    changed = []
    try:
        for path in targets:
            with _blaming(path):
                if path in drafts:
                    drafts[path].replace(path)
                else:
                    path.unlink()
            changed.append(path)
    except BaseException:  # Ctrl-C too.
        # Taken off the list of leftovers first, so that they survive if undoing fails as well.
        originals = {path: backups.pop(path) for path in changed if path in backups}
        for path in changed:
            if path in originals:
                originals[path].replace(path)
            else:
                path.unlink()
        raise


@contextmanager
def _synced(path: Path) -> Iterator[BinaryIO]:
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _blaming(path: PathLike) -> Iterator[None]:
    """Name the user's file in an error, rather than a scratch file that they never saw."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None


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
        cause = f"{type(error).__name__}: {error}".splitlines()[0][:_LONGEST_CAUSE]
        raise ValueError(f"{path} is damaged or is not a ga_elm {kind} ({cause})") from error


def write_archive(
    path: PathLike,
    kind: str,
    version: int,
    header: Document,
    arrays: Mapping[str, NDArray[np.generic]],
) -> None:
    """Write an npz file whose entry `header` is JSON, as UTF-8 bytes."""
    text = json.dumps({"format": f"ga_elm {kind}", "version": version, **header})
    entries: Document = {"header": np.frombuffer(text.encode(), np.uint8), **arrays}
    with atomic_write(path) as file:
        np.savez(file, **entries)


def read_archive(path: PathLike, kind: str, version: int) -> tuple[Document, dict[str, np.ndarray]]:
    """The header and the arrays of an archive of this `kind`, at `version` or an earlier one."""
    with reading(path, kind), zipfile.ZipFile(path) as archive:
        unpacked_size = sum(entry.file_size for entry in archive.infolist())
        if unpacked_size > _MOST_EXPANSION * os.path.getsize(path):
            raise ValueError(f"it unpacks to over {_MOST_EXPANSION} times its size")
        corrupt_entry = archive.testzip()
        if corrupt_entry:
            raise ValueError(f"the checksum of {corrupt_entry} is wrong")
        arrays = {}
        for name in archive.namelist():
            array = np.lib.format.read_array(archive.open(name), allow_pickle=False)
            arrays[name.removesuffix(".npy")] = array
        header = json.loads(arrays.pop("header").tobytes())
        if header["format"] != f"ga_elm {kind}":
            raise ValueError(f"it is a {header['format']}")
        found = float(header["version"])
    check_version(path, found, version)
    return header, arrays
