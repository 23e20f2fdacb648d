"""The files that an assessment leaves behind."""

import json
import math
from pathlib import Path

import pandas as pd

from ...data.spreadsheet import save_csv
from ...runtime.files import Document, write_text
from ...storage.models import save_model
from ..predictions import prediction_table
from .assess import Assessment
from .report import assessment_page


def write_results(assessment: Assessment, folder: Path) -> None:
    """Write model.npz, metrics.json, predictions.csv and the report."""
    save_model(assessment.saved_pipeline, folder / "model.npz")
    write_text(folder / "metrics.json", json.dumps(_metrics(assessment), indent=1))
    save_csv(_test_predictions(assessment), folder / "predictions.csv")
    assessment_page(assessment).write(folder)


def _metrics(assessment: Assessment) -> Document:
    scores = {
        name: {part: _finite(values) for part, values in parts.items()}
        for name, parts in assessment.scores.items()
    }
    if assessment.in_order:
        for name, parts in assessment.in_order.scores.items():
            scores[name]["ordered_test"] = _finite(parts["test"])
    own_scores = scores.pop(assessment.name)
    metrics = {"model": assessment.name, "ordered": assessment.ordered, **own_scores}
    metrics["refitted"] = assessment.refitted is not None
    if assessment.dataset.is_classification:
        by_class = assessment.by_class.to_dict("index")
        metrics["classes"] = {str(label): _finite(values) for label, values in by_class.items()}
    return metrics | {"baselines": scores}


def _finite(scores: dict[str, float]) -> dict[str, float | None]:
    """JSON has null, but no NaN."""
    return {name: value if math.isfinite(value) else None for name, value in scores.items()}


def _test_predictions(assessment: Assessment) -> pd.DataFrame:
    test = assessment.test
    several_targets = test.Y.shape[1] > 1
    actual = (
        test.Y.add_prefix("actual_") if several_targets else test.Y.set_axis(["actual"], axis=1)
    )
    table = actual.join(prediction_table(assessment.pipeline, test.X)).sort_index()
    return table.set_axis(table.index + 1).reset_index(names="row")
