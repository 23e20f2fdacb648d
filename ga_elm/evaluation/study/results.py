"""A study's results: the stored runs, the verdict that they support, and the report."""

from pathlib import Path

from ...data.spreadsheet import to_csv
from .stored import StoredStudy
from .verdict import verdict


class Study(StoredStudy):
    """The results in a study's folder.

    Parameters
    ----------
    folder : path
        Where `run_study` stored them.

    Attributes
    ----------
    runs : pandas.DataFrame
        A row for each run, as in runs.csv.
    design : dict
        The protocol, data, variants and library versions, as in study.json.
    """

    def verdict(self, rows: str = "test", dataset: str | None = None) -> str:
        """Say which variant wins, if any: it must beat all others, and the baselines.

        Parameters
        ----------
        rows : {"test", "train"}
        dataset : str, optional
            By default, the verdict is over all of them.
        """
        return verdict(self, rows, dataset)

    def report(self) -> Path:
        """Write runs.csv, report.html, figures and tables, and return the path of the report."""
        from .report import study_page  # Matplotlib is slow to import, and only this needs it.

        page = study_page(self)
        page.attach("runs.csv", to_csv(self.runs).encode("utf-8-sig"))
        return page.write(self.folder)
