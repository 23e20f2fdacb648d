"""The checkpoint file's format: a run's state to and from an archive. docs/plugin.md lists it."""

import array
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..kernels.population import Genes
from ..runtime.files import PathLike, read_archive, reading, write_archive
from ..runtime.types import Json
from .encodings.base import Encoding, Individual
from .encodings.individual import attributes_of
from .logbook import Record, flat_records, new_logbook
from .optimisers.base import State
from .population import Population, Species
from .run import Run

VERSION = 2
_KIND = "checkpoint"
_COUNTERS = ("seed", "generation", "evaluations", "elapsed", "last_improved", "last_evaluated")
_STATE_PREFIX = "state."


class Snapshot(NamedTuple):
    """All that it takes to go on after a generation."""

    run: Run
    state: State  # The optimiser's.
    fame: list[Individual]  # The members of the hall of fame.


class StoredRun:
    """A checkpoint file as read. Check `problem` before asking for the `snapshot`.

    Attributes
    ----------
    problem : fingerprints of what the run depends on, by name
    horizon : the generations that its optimiser planned for, if that follows a schedule
    """

    def __init__(self, path: PathLike) -> None:
        self._path = path
        self._header, self._arrays = read_archive(path, _KIND, VERSION)
        with reading(path, _KIND):
            self.version = int(self._header["version"])
            self.seed = int(self._header["seed"])
            self.problem: dict[str, str] = dict(self._header["problem"])
            self.horizon: int | None = self._header.get("horizon")

    def snapshot(self, species: Species) -> Snapshot:
        header = self._header
        arrays = self._arrays
        with reading(self._path, _KIND):
            genes = _read_genes(arrays, species.codec)
            losses = np.asarray(arrays["losses"], np.float64).reshape(len(genes), -1)
            everyone = Population(species, genes, losses)
            if any(header.get("attributes", ())):
                for one, attached in zip(everyone.individuals, header["attributes"], strict=True):
                    vars(one).update(_from_json(attached))
                everyone = Population(species, genes, losses, everyone.individuals)
            first_famous = len(genes) - header.get("famous", 0)
            point = header.get("reference_point")
            run = Run(
                members=everyone.take(range(1, first_famous)),
                champion=everyone.take([0]),
                logbook=new_logbook(map(_from_json, header["log"])),
                reference_point=None if point is None else np.array(point),
                **{name: header[name] for name in _COUNTERS},
            )
        state = {
            name.removeprefix(_STATE_PREFIX): values
            for name, values in arrays.items()
            if name.startswith(_STATE_PREFIX)
        }
        return Snapshot(run, state, everyone.take(range(first_famous, len(genes))).individuals)


def write_snapshot(
    path: PathLike, snapshot: Snapshot, problem: dict[str, str], horizon: int | None
) -> None:
    run, state, fame = snapshot
    everyone = run.champion.join(run.members)
    codec = everyone.species.codec
    if fame:
        losses = np.array([individual.fitness.values for individual in fame])
        everyone = everyone.join(Population(everyone.species, codec.genes_of(fame), losses, fame))
    header = {name: getattr(run, name) for name in _COUNTERS}
    header["problem"] = problem
    header["horizon"] = horizon
    header["famous"] = len(fame)
    header["reference_point"] = None if run.reference_point is None else list(run.reference_point)
    header["attributes"] = [_to_json(attributes_of(one)) for one in everyone.originals or ()]
    header["log"] = list(map(_to_json, flat_records(run.logbook)[: run.generation + 1]))

    arrays: dict[str, Genes] = {
        _STATE_PREFIX + name: np.asarray(values) for name, values in state.items()
    }
    arrays["losses"] = everyone.losses
    if codec.name == "binary":
        arrays["bits"] = np.packbits(np.asarray(everyone.genes, np.uint8), axis=1)
    else:
        arrays["genes"] = everyone.genes
    write_archive(path, _KIND, VERSION, header, arrays)


def _read_genes(arrays: dict[str, Genes], codec: Encoding) -> Genes:
    if codec.name == "binary":
        return np.unpackbits(np.asarray(arrays["bits"], np.uint8), axis=1, count=codec.length)
    return codec.repair(arrays["genes"])


def _to_json(values: Mapping[str, object]) -> dict[str, Json]:
    """Numbers, text, and arrays or lists of them. Anything else is left out."""
    plain: dict[str, Json] = {}
    for name, value in values.items():
        if isinstance(value, float | int | str | None):
            plain[name] = value
        elif isinstance(value, np.generic | np.ndarray | list | tuple | array.array):
            try:
                entries = np.asarray(value)
            except ValueError:  # Lists of different lengths.
                continue
            if entries.dtype.kind in "biufU":
                is_array = isinstance(value, np.ndarray)
                plain[name] = {"array": entries.tolist()} if is_array else entries.tolist()
    return plain


def _from_json(plain: Record) -> Record:
    return {
        name: np.array(value["array"]) if isinstance(value, dict) else value
        for name, value in plain.items()
    }
