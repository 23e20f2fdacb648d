"""From the arguments of `run_study` to its runs, and to the design that a folder must match."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace

from ...data.dataset import Dataset
from ...runtime.files import Document
from ...runtime.fingerprint import fingerprint, matches
from ...search.objective import Objective
from ..fitting import is_ordered
from ..running import Task
from . import rows, version_1
from .measure import Measure
from .on_functions import FunctionProblem
from .on_tables import TableProblem
from .problems import Problem
from .settings import FITNESS_SETTINGS, Settings
from .stored import run_name
from .trial import Protocol, Trial
from .variants import BASELINES, PLAIN_ELM, Variants, baselines, columns, whole_variants


@dataclass(frozen=True)
class Plan:
    """A study's problems and variants by name, the baselines included."""

    problems: dict[str, Problem]
    variants: dict[str, Settings]
    protocol: Protocol

    def check(self) -> None:
        """Raise what any variant's settings would, before anything is written."""
        for problem in self.problems.values():
            for settings in self.variants.values():
                Trial(problem, settings, self.protocol, repeat=0).check()

    def design(self) -> Document:
        words = columns(self.variants)
        return {
            "protocol": asdict(self.protocol),
            "datasets": {name: fingerprint(p.identity) for name, p in self.problems.items()},
            "variants": {
                label: {"settings": words[label], "fingerprint": fingerprint(settings)}
                for label, settings in self.variants.items()
            },
            "scoring": {name: problem.scoring for name, problem in self.problems.items()},
        }

    def design_as_stored(self, stored: Document) -> Document:
        """The design, in the stored one's own words wherever the two mean the same."""
        design = self.design()
        is_version_1 = stored["version"] == 1
        for name in self.problems.keys() & stored["datasets"].keys():
            if matches(stored["datasets"][name], self.problems[name].identity):
                design["datasets"][name] = stored["datasets"][name]
                design["scoring"][name] = stored["scoring"][name]
        for label in self.variants.keys() & stored["variants"].keys():
            variant = stored["variants"][label]
            # Baselines follow from the variants, and `make_plan` has matched those of version 1.
            is_settled = label in BASELINES or is_version_1
            if is_settled or matches(variant["fingerprint"], self.variants[label]):
                design["variants"][label] = variant
        return design

    def tasks(self, design: Document, repeats: int) -> list[Task]:
        """Repeat by repeat, so that an interrupted study has whole repeats to compare."""
        words = columns(self.variants)
        tasks = []
        for repeat in range(repeats):
            for name, problem in self.problems.items():
                for label, settings in self.variants.items():
                    trial = Trial(problem, settings, self.protocol, repeat, design["version"] == 1)
                    work = trial.first_network if label == PLAIN_ELM else trial.search
                    labels = {"dataset": name, "variant": label, "repeat": repeat} | words[label]
                    tasks.append(Task(run_name(design, name, label, repeat), labels, work))
        return tasks


def make_plan(
    sources: Mapping[str, Dataset | Objective],
    variants: Variants,
    shared: Settings,
    protocol: Protocol,
    reference_point: list[float] | None,
    stored: Document | None,
) -> Plan:
    """`stored` is the design that the folder already holds, if any."""
    is_version_1 = stored is not None and stored["version"] == 1
    if stored is not None and is_version_1:
        whole = version_1.stored_variants(stored, variants, shared)
    else:
        whole = whole_variants(variants, shared)
    tables = {name: source for name, source in sources.items() if isinstance(source, Dataset)}
    protocol = _settle_order(protocol, tables, stored)

    problems: dict[str, Problem] = {}
    for name, source in sources.items():
        if isinstance(source, Dataset):
            if reference_point is not None:
                raise ValueError("reference_point is for functions with several losses, not tables")
            problems[name] = _table_problem(source, whole, protocol, is_version_1)
        else:
            _refuse_table_settings(whole, protocol)
            # A stored study keeps its reference point, as it keeps its split.
            scoring = stored["scoring"].get(name, {}) if stored else {}
            kept = scoring.get("reference_point")
            if reference_point and kept and reference_point != kept:
                raise ValueError(f"the stored study has a different reference_point, {kept}")
            first = next(iter(whole.values()))
            problems[name] = FunctionProblem.probe(source, first, reference_point or kept)
    return Plan(problems, whole | baselines(whole.values(), on_tables=bool(tables)), protocol)


def _settle_order(
    protocol: Protocol, tables: dict[str, Dataset], stored: Document | None
) -> Protocol:
    """Unless the user says, a stored study keeps its own split and a new one follows the dates."""
    if protocol.ordered is not None:
        return protocol
    if stored is not None:
        return replace(protocol, ordered=stored["protocol"]["ordered"])
    dated = {dataset.ordered for dataset in tables.values()}
    return replace(protocol, ordered=dated.pop()) if len(dated) == 1 else protocol


def _table_problem(
    dataset: Dataset, variants: dict[str, Settings], protocol: Protocol, is_version_1: bool
) -> TableProblem:
    measure = Measure.common(variants.values())
    raw_targets = any(Measure.own(settings).needs_raw_targets for settings in variants.values())
    ordered = is_ordered(dataset, protocol.ordered)
    split_rows = rows.split_rows
    if is_version_1:
        dataset = version_1.in_file_order(dataset)
        split_rows = version_1.split_rows
    return TableProblem(dataset, measure, raw_targets, protocol.test_size, ordered, split_rows)


def _refuse_table_settings(variants: dict[str, Settings], protocol: Protocol) -> None:
    given = {name for settings in variants.values() for name in settings}
    if protocol.ordered:
        given.add("ordered")
    for name in (*FITNESS_SETTINGS, "genes", "ordered"):
        if name in given:
            raise ValueError(f"{name} is a setting for tables, but the study runs on functions")
