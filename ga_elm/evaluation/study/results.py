"""A study's stored results, and the verdict that they support."""

from collections import Counter
from pathlib import Path

import pandas as pd

from ...data.spreadsheet import save_csv
from ...runtime.checks import check_name
from ...runtime.files import PathLike
from .. import statistics
from .store import Store

LOSSES = {"test": "test loss", "train": "training loss"}


class Study:
    """The results in a study's folder. `runs` has one row per run, as runs.csv does."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)
        self._store = Store(self.folder).open()
        self.design = self._store.design
        self.runs = self._store.runs()

    @property
    def failures(self) -> pd.DataFrame:
        return self.runs.dropna(subset="error")[["dataset", "variant", "repeat", "error"]]

    @property
    def datasets(self) -> list[str]:
        """Those with something to compare."""
        return [name for name in self.design["datasets"] if self.losses(name).size]

    def losses(self, dataset: str, rows: str = "test") -> pd.DataFrame:
        """Repeats by variants, on "test" or "train" rows. Only repeats that all finished."""
        check_name("rows", rows, LOSSES)
        runs = self.runs[(self.runs.dataset == dataset) & self.runs.error.isna()]
        table = runs.pivot(index="repeat", columns="variant", values=f"{rows}_loss")
        return table[[name for name in self.design["variants"] if name in table]].dropna()

    def logs(self, dataset: str) -> dict[str, list[pd.DataFrame]]:
        """Each variant's logs, as `plot_convergence` takes them."""
        losses = self.losses(dataset)
        return {v: [self._store.log(dataset, v, r) for r in losses.index] for v in losses}

    def tests(self, dataset: str, rows: str = "test") -> pd.DataFrame:
        return statistics.paired_tests(self.losses(dataset, rows))

    def ranking(self, rows: str = "test") -> statistics.Ranking:
        medians = pd.DataFrame([self.losses(name, rows).median() for name in self.datasets])
        return statistics.rank_across(medians.dropna(axis=1))

    def verdict(self, rows: str = "test", dataset: str | None = None) -> str:
        """One sentence. A winner must beat every other variant, and both baselines."""
        names, loss = [dataset] if dataset else self.datasets, check_name("rows", rows, LOSSES)
        if not names:
            return "No run finished, so there is no verdict."
        tables = [self.losses(name, rows) for name in names]
        repeats = min(map(len, tables))
        needed = statistics.repeats_needed(max(table.shape[1] for table in tables))
        if repeats < needed:
            return (
                f"There are too few repeats to tell the variants apart: {repeats} finished, "
                f"and the tests need at least {needed}."
            )
        leads = [self._lead(name, rows) for name in names]
        if len(names) == 1:
            leader, level = leads[0]
            if not level:
                return (
                    f"{leader} wins on {names[0]}: its {loss} is significantly below all others'."
                )
            return (
                f"No clear winner on {names[0]}: {leader} has the lowest median {loss}, but is "
                f"not significantly better than {'; '.join(level)}."
            )
        wins = Counter(leader for leader, level in leads if not level)
        if len(wins) == 1 and wins.total() == len(names):
            return f"{next(iter(wins))} wins on {loss} on each of {len(names)} data sets."
        ranks, p, difference = self.ranking(rows)
        ranks = ranks.sort_values()
        if p < statistics.ALPHA and ranks.iloc[1] - ranks.iloc[0] >= difference:
            return f"{ranks.index[0]} wins on {loss}: it ranks significantly above all others."
        tally = ", ".join(f"{leader} wins on {count}" for leader, count in wins.most_common())
        return (
            f"No overall winner on {loss} across {len(names)} data sets: {ranks.index[0]} has the "
            f"best mean rank, by too little to be sure, and {tally or 'none wins any'} of them."
        )

    def report(self) -> Path:
        """Write runs.csv, report.html, figures and tables from the stored runs."""
        from .report import study_page  # Matplotlib is slow to import, and workers draw nothing.

        save_csv(self.runs, self.folder / "runs.csv")
        return study_page(self).write(self.folder)

    def _lead(self, dataset: str, rows: str) -> tuple[str, list[str]]:
        """The variant with the lowest median, and those that it does not significantly beat."""
        losses, tests = self.losses(dataset, rows), self.tests(dataset, rows)
        leader = losses.median().idxmin()
        beaten = tests[(tests.better == leader) & (tests.p_holm < statistics.ALPHA)].worse
        return leader, [name for name in losses if name != leader and name not in set(beaten)]
