"""A study's folder: its design, and one record and one log for each finished run."""

import json
import platform
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from ...runtime.files import check_version, reading, write_text
from ...search.logs import as_history, save_log
from ...search.run import new_logbook

_VERSION = 1
_LIBRARIES = ("ga_elm", "deap", "numpy", "scipy", "numba", "scikit-learn", "pandas")
_COLUMNS = ["dataset", "variant", "selection", "crossover", "mutation", "repeat"]
_SCORES = ["evaluations", "train_loss", "test_loss"]


def library_versions() -> dict[str, str]:
    return {"Python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


def file_name(index: int, label: str) -> str:
    """Safe on any system, and unique thanks to the index."""
    return f"{index + 1}-" + re.sub(r"[^\w=]+", "_", label)[:40]


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder, self._path = folder, folder / "study.json"
        self.design: dict[str, Any] = {}

    def open(self) -> "Store":
        with reading(self._path, "study"):
            self.design = json.loads(self._path.read_bytes())
            found = float(self.design["version"])
            for key in "protocol", "datasets", "variants", "libraries":
                dict(self.design[key])
        check_version(self._path, found, _VERSION)
        return self

    def start(self, design: dict[str, Any]) -> None:
        """Record a new study's design, or make sure that it is the stored one's."""
        if not self._path.exists():
            for name in "runs", "runs.csv", "logs", "report.html":
                if (self.folder / name).exists():
                    raise ValueError(f"{self.folder} holds other results; choose another folder")
            whole = {"format": "ga_elm study", "version": _VERSION, **design}
            write_text(self._path, json.dumps(whole | {"libraries": library_versions()}, indent=1))
        self.open()
        for part, asked in design.items():
            stored = self.design[part]
            if changed := [key for key in asked | stored if asked.get(key) != stored.get(key)]:
                raise ValueError(
                    f"{self.folder} holds a study with different {part} ({', '.join(changed)}); "
                    "restore them, or choose another folder"
                )

    def finished(self) -> set[tuple[str, str, int]]:
        runs = self.runs()
        return set(runs[runs.error.isna()].set_index(["dataset", "variant", "repeat"]).index)

    def add(self, row: dict[str, Any], log: list[dict[str, float]] | None) -> None:
        """The record goes last: a run counts as stored only once all of it is."""
        name = self._name(row["dataset"], row["variant"], row["repeat"])
        if log:
            save_log(new_logbook(log), self.folder / "logs" / f"{name}.csv")
        write_text(self.folder / "runs" / f"{name}.json", json.dumps(row))

    def runs(self) -> pd.DataFrame:
        rows = {}
        datasets, variants = list(self.design["datasets"]), list(self.design["variants"])
        for path in self.folder.glob("runs/*/*/*.json"):
            with reading(path, "run record"):
                row = json.loads(path.read_bytes())
                rows[
                    datasets.index(row["dataset"]), variants.index(row["variant"]), row["repeat"]
                ] = row
        table = pd.DataFrame([rows[key] for key in sorted(rows)])
        rest = [name for name in table if name not in (*_COLUMNS, *_SCORES, "error")]
        return table.reindex(columns=[*_COLUMNS, *_SCORES, *rest, "error"])

    def log(self, dataset: str, variant: str, repeat: int) -> pd.DataFrame:
        return as_history(self.folder / "logs" / f"{self._name(dataset, variant, repeat)}.csv")

    def _name(self, dataset: str, variant: str, repeat: int) -> str:
        parts = (("datasets", dataset), ("variants", variant))
        folders = [file_name(list(self.design[kind]).index(name), name) for kind, name in parts]
        return "/".join([*folders, str(repeat)])
