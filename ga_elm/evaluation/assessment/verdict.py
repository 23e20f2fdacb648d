"""An assessment in words."""

from collections.abc import Sequence

from ...reporting.tables import number
from .assess import Assessment

_MOST_NAMED = 10


def verdict(assessment: Assessment) -> str:
    """How well the model does. What would mislead a hasty reader is in the first sentence."""
    rows = f"{len(assessment.test.X):,}"
    where = f"the last {rows} rows, held out," if assessment.ordered else f"{rows} held-out rows"
    metric = "accuracy" if assessment.dataset.is_classification else "RMSE"
    sentence = f"On {where} the {metric} of {assessment.name} is {_against_baselines(assessment)}"
    missed = never_found(assessment)
    if missed:
        noun = "class" if len(missed) == 1 else "classes"
        sentence = f"The model never finds the {noun} {_listed(missed)}: o{sentence[1:]}"
    if not assessment.in_order:
        return f"{sentence}."
    return (
        f"{sentence}; but with the last rows held out it is "
        f"{_against_baselines(assessment.in_order)}. Neighbouring rows are alike, so if they are "
        "in time order, only the second score tells what to expect of later rows."
    )


def never_found(assessment: Assessment) -> list[str]:
    """The classes that have test rows, none of which the model gets right."""
    if not assessment.dataset.is_classification:
        return []
    by_class = assessment.by_class
    return [str(label) for label in by_class.index[by_class.recall == 0]]


def notes(assessment: Assessment) -> list[str]:
    """What the user should look into."""
    left_out, in_test = assessment.odd_rows
    lines = []
    if len(left_out):
        lines.append(f"{_odd_targets(left_out.tolist())}, and was left out of training.")
    if len(in_test):
        lines.append(f"{_odd_targets(in_test.tolist())}, and worsens the test scores.")
    if assessment.refitted:
        lines.append(
            f"The saved model was then trained again, on all {len(assessment.dataset.X):,} rows. "
            "Scores and figures are of the model that did not see the test rows."
        )
    return lines


def inputs_kept(assessment: Assessment, saved: bool = False) -> str:
    """Which of the table's columns a compact model uses: the scored one, or the `saved` one."""
    encoder, model = assessment.saved_pipeline if saved else assessment.pipeline
    groups = encoder.groups()
    kept = [name for name, columns in groups.items() if model.support_[columns].any()]
    return (
        f"The {'saved ' if saved else ''}model has {model.n_neurons_} neurons, and keeps "
        f"{len(kept)} of {len(groups)} inputs: {', '.join(kept)}."
    )


def _odd_targets(rows: list[int]) -> str:
    noun = "row" if len(rows) == 1 else "rows"
    return f"The target in data {noun} {_listed([str(row) for row in rows])} looks mistyped"


def _against_baselines(assessment: Assessment) -> str:
    metric = "accuracy" if assessment.dataset.is_classification else "rmse"

    def test_score(name: str) -> str:
        return number(assessment.scores[name]["test"][metric])

    baselines = " and ".join(f"{test_score(name)} for a {name}" for name in assessment.baselines)
    return f"{test_score(assessment.name)}, against {baselines}"


def _listed(words: Sequence[str]) -> str:
    named = ", ".join(words[:_MOST_NAMED])
    return named if len(words) <= _MOST_NAMED else f"{named} and {len(words) - _MOST_NAMED} more"
