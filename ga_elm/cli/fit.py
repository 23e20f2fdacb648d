"""`ga-elm fit`: train one model, score it, and save it with a report."""

import argparse
from collections.abc import Hashable
from pathlib import Path

from ..data.dataset import Dataset
from ..estimators.catalogue import MODELS
from ..evaluation.assessment import Assessment, assess, write_results
from ..evaluation.assessment.report import class_table
from ..evaluation.assessment.verdict import inputs_kept, notes, verdict
from ..reporting.tables import as_text
from .flags import FLAGS, OPTIMISER_FLAGS, Option, add_settings
from .options import add_data, take_datasets
from .output import add_output, staged

_SETTINGS = [
    name for name in FLAGS if name not in ("bits", "gray", "weight_decay", "genes", "callbacks")
]
_MOST_CLASSES_PRINTED = 30


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="a table's file, or a bundled set's name")
    parser.add_argument(
        "--model", choices=MODELS, help="by default ga-elm, or with --algorithm classic-ga-elm"
    )
    parser.add_argument(
        "--class-weight",
        nargs="+",
        metavar="WEIGHT",
        help="balanced, to weigh rare classes as much as common ones; or LABEL=WEIGHT ...",
    )
    parser.add_argument(
        "--refit", action="store_true", help="after scoring, save a model trained on all rows"
    )
    add_output(parser, "the folder for the model and its report; by default a new one")
    add_data(parser)
    add_settings(parser, "the model's settings", [*_SETTINGS, *OPTIMISER_FLAGS])


def run(data: str, out: Path | None = None, overwrite: bool = False, **options: Option) -> None:
    with staged("fit", out, overwrite) as folder:
        (dataset,) = take_datasets([data], options)
        settings = {name: options.pop(name) for name in _SETTINGS if name in options}
        of_optimiser = {name: options.pop(name) for name in OPTIMISER_FLAGS if name in options}
        if of_optimiser:
            settings["algorithm_settings"] = of_optimiser
        if "gene_encodings" in options:
            settings["encoding"] = ",".join(options.pop("gene_encodings"))
        if "class_weight" in options:
            settings["class_weight"] = _class_weight(options.pop("class_weight"), dataset)
        if "algorithm" in settings:  # As in "PSO-ELM", where the optimiser finds the weights.
            options.setdefault("model", "classic-ga-elm")
        assessment = assess(dataset, settings=settings, progress=True, **options)
        _show(assessment)
        write_results(assessment, folder)


def _class_weight(words: list[str], dataset: Dataset) -> str | dict[Hashable, float]:
    if not dataset.is_classification:
        raise ValueError("--class-weight is for classes, but the task is regression")
    if words == ["balanced"]:
        return "balanced"
    labels = {str(label): label for label in dataset.Y.iloc[:, 0].drop_duplicates().tolist()}
    weights = {}
    for word in words:
        label, _, weight = word.rpartition("=")
        try:
            weights[labels[label]] = float(weight)
        except (KeyError, ValueError):
            raise ValueError(
                f"--class-weight takes balanced, or LABEL=WEIGHT with a label from "
                f"{', '.join(labels)}; got {word!r}"
            ) from None
    return weights


def _show(assessment: Assessment) -> None:
    print(f"\n{as_text(assessment.table())}\n")
    if assessment.dataset.is_classification:
        classes = class_table(assessment)
        if len(classes) <= _MOST_CLASSES_PRINTED:
            print(f"{as_text(classes)}\n")
    lines = [verdict(assessment), *notes(assessment)]
    if hasattr(assessment.model, "support_"):
        lines.append(inputs_kept(assessment, saved=True))
    print(*lines, sep="\n", flush=True)
