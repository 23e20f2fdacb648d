"""A run on disk, with the fingerprints of the problem that it belongs to."""

import os
import time
from typing import Any

import numpy as np

from ..runtime.files import PathLike, read_archive, reading, write_archive
from ..runtime.fingerprint import fingerprint, matches
from .encodings.binary import Codec, bit_matrix
from .operators.selection import loss_of
from .run import Run, new_logbook

_VERSION = 1
_COUNTERS = ("seed", "generation", "evaluations", "elapsed", "last_improved", "last_evaluated")


class Checkpoint:
    def __init__(self, path: PathLike, codec: Codec, problem: dict[str, Any]) -> None:
        self.path, self.codec = path, codec
        self.problem = {name: fingerprint(value) for name, value in problem.items()}
        self._parts = problem
        self._due = 0.0

    def load(self) -> Run | None:
        if not os.path.exists(self.path):
            return None
        header, arrays = read_archive(self.path, "checkpoint", _VERSION)
        with reading(self.path, "checkpoint"):
            changed = [
                name
                for name, part in self._parts.items()
                if not matches(header["problem"][name], part)
            ]
            if not changed:
                bits = np.unpackbits(arrays["bits"], axis=1, count=self.codec.length)
                best, *population = individuals = [self.codec.individual(row) for row in bits]
                for individual, loss in zip(individuals, arrays["losses"].tolist(), strict=True):
                    individual.fitness.values = (loss,)
                counters = {name: header[name] for name in _COUNTERS}
                return Run(best, population, new_logbook(header["log"]), **counters)
        raise self.mismatch(", ".join(changed))

    def mismatch(self, what: str) -> ValueError:
        return ValueError(
            f"the checkpoint {self.path} is from a run with different {what}; "
            "restore those, or give another path"
        )

    def save(self, run: Run) -> None:
        start = time.perf_counter()
        individuals = [run.best, *run.population]
        header = {name: getattr(run, name) for name in _COUNTERS}
        header |= {"problem": self.problem, "log": run.logbook[: run.generation + 1]}
        arrays = {
            "bits": np.packbits(bit_matrix(individuals), axis=1),
            "losses": np.array([loss_of(individual) for individual in individuals]),
        }
        write_archive(self.path, "checkpoint", _VERSION, header, arrays)
        self._due = start + 10 * (time.perf_counter() - start)

    def save_if_due(self, run: Run) -> None:
        """Save as often as keeps saving to a tenth of the run's time."""
        if time.perf_counter() >= self._due:
            self.save(run)
