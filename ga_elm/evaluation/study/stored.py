"""A study's folder as tables: its runs, losses, logs and tests."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from ...runtime.checks import check_name
from ...runtime.files import Document, PathLike, reading
from ...runtime.types import Floats
from .. import statistics
from ..running import Store, file_name
from . import version_1
from .measure import FUNCTION_VALUE, HYPERVOLUME

VERSION = 2
ROWS = {"test": "test", "train": "training"}
_KEYS = ["dataset", "variant", "repeat"]
_FIRST_COLUMNS = [
    *("dataset", "variant", "selection", "crossover", "mutation", "repeat"),
    *("evaluations", "train_loss", "test_loss"),
]


def study_store(folder: PathLike) -> Store:
    return Store(Path(folder), "study", VERSION)


def read_design(store: Store) -> Document:
    """The design, with what an earlier format lacks filled in."""
    design = store.read_design("protocol", "datasets", "variants")
    with reading(store.design_path, "study"):
        if design["version"] == 1:
            scoring = {"loss": version_1.measure(design).name}
            design["scoring"] = dict.fromkeys(design["datasets"], scoring)
        design["scoring"] = {name: dict(design["scoring"][name]) for name in design["datasets"]}
    return design


def run_name(design: Document, dataset: str, variant: str, repeat: int) -> str:
    """Where a run is stored. Its place follows from the order in the design."""
    dataset_folder = file_name(list(design["datasets"]).index(dataset), dataset)
    variant_folder = file_name(list(design["variants"]).index(variant), variant)
    return f"{dataset_folder}/{variant_folder}/{repeat}"


def read_records(store: Store, design: Document) -> dict[str, Document]:
    """The runs by name, in the design's order. A copy that a backup tool made is not one."""
    places = {}
    records = store.records()
    datasets = list(design["datasets"])
    variants = list(design["variants"])
    for name, record in records.items():
        with reading(store.folder / "runs" / f"{name}.json", "run record"):
            dataset, variant, repeat = (record[key] for key in _KEYS)
            is_ours = dataset in datasets and variant in variants
            if is_ours and name == run_name(design, dataset, variant, repeat):
                places[name] = (datasets.index(dataset), variants.index(variant), repeat)
            if "error" not in record and "scored_on" not in record:
                record["scored_on"] = version_1.scored_on(record)
    return {name: records[name] for name in sorted(places, key=places.__getitem__)}


class StoredStudy:
    """The numbers of a study. `Study` adds its verdict and its report."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)
        self._store = study_store(folder)
        self.design = read_design(self._store)
        self._records = read_records(self._store, self.design)
        table = pd.DataFrame(list(self._records.values()))
        others = [name for name in table if name not in (*_FIRST_COLUMNS, "error", "front")]
        self.runs = table.reindex(columns=[*_FIRST_COLUMNS, *others, "error"])

    @property
    def failures(self) -> pd.DataFrame:
        """The runs that failed, with the cause of each."""
        return self.runs.dropna(subset="error")[[*_KEYS, "error"]]

    @property
    def incomparable(self) -> pd.DataFrame:
        """The runs that version 0.1 scored on another loss than the study's."""
        finished = self.runs[self.runs.error.isna()]
        if finished.empty:
            return finished
        return finished[finished.scored_on != finished.dataset.map(self.loss_name)]

    @property
    def datasets(self) -> list[str]:
        """The names of the data sets or functions that have something to compare."""
        return [name for name in self.design["datasets"] if self.losses(name).size]

    @property
    def on_tables(self) -> bool:
        """Whether there are test rows, which a study of functions lacks."""
        return not any("function" in scoring for scoring in self.design["scoring"].values())

    def loss_name(self, dataset: str) -> str:
        """What the variants are ranked on, such as "RMSE" or "hypervolume".

        Parameters
        ----------
        dataset : str
        """
        return str(check_name("data set", dataset, self.design["scoring"])["loss"])

    def loss_label(self, dataset: str, rows: str = "test") -> str:
        """An axis label that names the loss and its unit.

        Parameters
        ----------
        dataset : str
        rows : {"test", "train"}
        """
        loss = self.loss_name(dataset)
        if not self.on_tables:
            return f"Least value of {dataset}" if loss == FUNCTION_VALUE else loss.capitalize()
        label = f"{check_name('rows', rows, ROWS).capitalize()} {loss}"
        unit = self.design["scoring"][dataset].get("of")
        return f"{label} of {unit}" if unit else label

    def losses(self, dataset: str, rows: str = "test") -> pd.DataFrame:
        """A row for each repeat that all variants finished, and a column for each variant.

        Parameters
        ----------
        dataset : str
        rows : {"test", "train"}
            A function has no rows, so both give its least value. With several losses they give
            the hypervolume with a minus sign, so that lower is still better.
        """
        check_name("rows", rows, ROWS)
        runs = self.runs.drop(self.incomparable.index)
        runs = runs[(runs.dataset == dataset) & runs.error.isna()]
        values = runs[f"{rows}_loss" if self.on_tables else "train_loss"]
        if self.loss_name(dataset) == HYPERVOLUME and len(runs):
            values = -runs[HYPERVOLUME]
        table = runs.assign(loss=values).pivot(index="repeat", columns="variant", values="loss")
        return table[[name for name in self.design["variants"] if name in table]].dropna()

    def logs(self, dataset: str) -> dict[str, list[pd.DataFrame]]:
        """Each variant's logs, as `plot_convergence` takes them.

        Parameters
        ----------
        dataset : str
        """
        labels = {"best": self.loss_label(dataset, "train"), "test": self.loss_label(dataset)}
        if self.loss_name(dataset) == HYPERVOLUME:
            labels = {"best": "Least value of the first loss"}
        logs = defaultdict(list)
        for variant, name in self._compared_runs(dataset):
            log = self._store.log(name)
            log.attrs["labels"] = labels
            logs[variant].append(log)
        return dict(logs)

    def fronts(self, dataset: str) -> dict[str, list[Floats]]:
        """The losses of each variant's fronts: for each repeat, an array with a row per point.

        Parameters
        ----------
        dataset : str
            A function with several losses.
        """
        if self.loss_name(dataset) != HYPERVOLUME:
            raise ValueError(f"{dataset} has one loss, and so no front")
        fronts = defaultdict(list)
        for variant, name in self._compared_runs(dataset):
            fronts[variant].append(np.array(self._records[name]["front"]))
        return dict(fronts)

    def tests(self, dataset: str, rows: str = "test") -> pd.DataFrame:
        """Wilcoxon's test of every pair of variants, with Holm's correction in `p_holm`.

        Parameters
        ----------
        dataset : str
        rows : {"test", "train"}
        """
        return statistics.paired_tests(self.losses(dataset, rows))

    def ranking(self, rows: str = "test") -> statistics.Ranking:
        """The mean ranks across data sets, Friedman's p and Nemenyi's critical difference.

        Parameters
        ----------
        rows : {"test", "train"}
        """
        medians = pd.DataFrame([self.losses(name, rows).median() for name in self.datasets])
        return statistics.rank_across(medians.dropna(axis=1))

    def _compared_runs(self, dataset: str) -> list[tuple[str, str]]:
        """The variant and the stored name of each run in `losses`."""
        losses = self.losses(dataset)
        return [
            (variant, run_name(self.design, dataset, variant, repeat))
            for variant in losses
            for repeat in losses.index
        ]
