"""A folder of results: the design that they share, and a record and a log for each task."""

import json
import platform
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout

from ...runtime.files import Document, check_version, reading, write_text
from ...runtime.fingerprint import fingerprint, matches
from ...search.logs import as_history, save_log

_LIBRARIES = ("ga_elm", "deap", "numpy", "scipy", "numba", "scikit-learn", "pandas")
_LONGEST_NAME = 40  # Windows limits a whole path to 260 characters.
# Finding one of these without a design means that something else has written to the folder.
_SIGNS_OF_RESULTS = ("runs", "runs.csv", "logs", "report.html", "metrics.csv")


def file_name(index: int, label: str) -> str:
    """Safe on any system, and unique thanks to the index."""
    return f"{index + 1}-" + re.sub(r"[^\w=]+", "_", label)[:_LONGEST_NAME]


@dataclass(frozen=True)
class Store:
    """The results of one `kind` of experiment, such as "study", in format `version`.

    A design is a dict of parts, such as "protocol", each a dict of what its results depend on.
    """

    folder: Path
    kind: str
    version: int

    @property
    def design_path(self) -> Path:
        return self.folder / f"{self.kind}.json"

    def read_design(self, *parts: str) -> Document:
        with reading(self.design_path, self.kind):
            design: Document = json.loads(self.design_path.read_bytes())
            found = float(design["version"])
        check_version(self.design_path, found, self.version)
        with reading(self.design_path, self.kind):
            return design | {part: dict(design[part]) for part in (*parts, "libraries")}

    def write_design(self, design: Document) -> None:
        libraries = {name: version(name) for name in _LIBRARIES}
        whole = {"format": f"ga_elm {self.kind}", "version": self.version, **design}
        whole.setdefault("libraries", {"Python": platform.python_version()} | libraries)
        write_text(self.design_path, json.dumps(whole, indent=1))

    def fingerprints(self, part: str, values: Mapping[str, object]) -> dict[str, str]:
        """For a part of a design. A value that the stored design knows keeps its fingerprint."""
        stored = self.read_design(part)[part] if self.design_path.exists() else {}
        known = {name for name in values if name in stored and matches(stored[name], values[name])}
        return {
            name: stored[name] if name in known else fingerprint(values[name]) for name in values
        }

    def adopt(self, design: Document) -> None:
        """Record the design in a new folder, or make sure that it is the stored one."""
        if self.design_path.exists():
            self.check_same(design, self.read_design(*design))
            return
        if any((self.folder / name).exists() for name in _SIGNS_OF_RESULTS):
            raise ValueError(f"{self.folder} holds other results; choose another folder")
        self.write_design(design)

    def check_same(self, design: Document, stored: Document) -> None:
        for part, asked in json.loads(json.dumps(design)).items():  # Tuples are stored as lists.
            found = stored[part]
            changed = [key for key in asked | found if asked.get(key) != found.get(key)]
            if changed:
                raise ValueError(
                    f"{self.folder} holds a {self.kind} with different {part} "
                    f"({', '.join(changed)}); restore them, or choose another folder"
                )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes out. The system frees the lock even if this one is killed."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.folder / ".lock").acquire(blocking=False)
        except Timeout:
            raise ValueError(
                f"another {self.kind} is running in {self.folder}; wait, or choose another folder"
            ) from None
        except PermissionError:
            raise
        except (OSError, NotImplementedError) as error:
            raise ValueError(
                f"{self.folder} cannot be locked ({error}), as on some network drives; a "
                f"{self.kind} needs the lock to keep others out, so choose a folder on a local disk"
            ) from error
        with lock:
            yield

    def add(self, name: str, record: Document, log: pd.DataFrame | None) -> None:
        """The record goes last: a task counts as stored only once all of it is."""
        if log is not None:
            save_log(log, self._log_path(name))
        write_text(self._record_path(name), json.dumps(record))

    def records(self) -> dict[str, Document]:
        """Every stored record, by its task's name."""
        records = {}
        root = self.folder / "runs"
        for path in root.rglob("*.json"):
            relative = path.relative_to(root).with_suffix("")
            # Systems and editors leave hidden files, such as macOS's ._0.json.
            if not any(part.startswith(".") for part in relative.parts):
                with reading(path, "run record"):
                    records[relative.as_posix()] = dict(json.loads(path.read_bytes()))
        return records

    def log(self, name: str) -> pd.DataFrame:
        return as_history(self._log_path(name))

    def set_aside(self, name: str) -> None:
        """Move a task's files to superseded/, so that it runs again and nothing is lost."""
        for path in self._record_path(name), self._log_path(name):
            if path.exists():
                kept = self.folder / "superseded" / path.relative_to(self.folder)
                kept.parent.mkdir(parents=True, exist_ok=True)
                path.replace(kept)

    def _record_path(self, name: str) -> Path:
        return self.folder / "runs" / f"{name}.json"

    def _log_path(self, name: str) -> Path:
        return self.folder / "logs" / f"{name}.csv"
