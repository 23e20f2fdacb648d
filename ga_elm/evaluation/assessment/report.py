"""The page that presents one model. A new section is a function and a line in `SECTIONS`."""

from collections.abc import Callable

import pandas as pd

from ...reporting.bars import MOST_IMPORTANCES, plot_importance
from ...reporting.classification import confusion_side, plot_confusion, plot_roc
from ...reporting.convergence import plot_convergence
from ...reporting.front import plot_sizes
from ...reporting.page import Page
from ...reporting.regression import plot_parity, plot_predictions, plot_residuals
from ...reporting.style import (
    COLUMN_WIDTH,
    PAGE_WIDTH,
    new_figure,
    new_panels,
    rows_height,
    width_for_labels,
)
from .assess import Assessment
from .importance import importances
from .verdict import inputs_kept, notes, verdict

_MOST_TARGETS = 6
# The rows of one chart. Shuffled rows jump about, so fewer of them can be followed.
_MOST_ROWS_IN_ORDER = 1000
_MOST_SHUFFLED_ROWS = 100
_CLASS_HEADINGS = {"rows": "Test rows", "precision": "Precision", "recall": "Recall", "f1": "F1"}


def assessment_page(assessment: Assessment) -> Page:
    page = Page(f"Predicting {', '.join(assessment.dataset.Y.columns)}", verdict(assessment))
    for add_section in SECTIONS:
        add_section(page, assessment)
    return page


def class_table(assessment: Assessment) -> pd.DataFrame:
    return assessment.by_class.rename(columns=_CLASS_HEADINGS).reset_index(names="Class")


def _add_scores(page: Page, assessment: Assessment) -> None:
    for line in [*notes(assessment), *assessment.dataset.summary().splitlines()]:
        page.paragraph(line)
    caption = "The test rows took no part in scaling, search or tuning."
    page.table("scores", assessment.table(), caption)


def _add_classes(page: Page, assessment: Assessment) -> None:
    if not assessment.dataset.is_classification:
        return
    actual = assessment.test.y
    model = assessment.model
    page.heading("Test rows")
    caption = "Precision: of a class's predictions, the share that is right. Recall: of its rows."
    page.table("classes", class_table(assessment), caption)

    side = confusion_side(len(assessment.by_class))
    figure, ax = new_figure(side, side)
    plot_confusion(actual, assessment.predicted, ax)
    page.figure("confusion", figure, "The confusion matrix.")

    figure, ax = new_figure(COLUMN_WIDTH, COLUMN_WIDTH)
    plot_roc(actual, model.predict_proba(assessment.X_test), model.classes_, ax)
    page.figure("roc", figure, "ROC curves, each of one class against the rest.")


def _add_errors(page: Page, assessment: Assessment) -> None:
    if assessment.dataset.is_classification:
        return
    Y = assessment.test.Y
    predictions = assessment.predicted.reshape(Y.shape)
    rows = pd.Index(Y.index + 1, name="Row of the table")
    shown = slice(_MOST_ROWS_IN_ORDER if assessment.ordered else _MOST_SHUFFLED_ROWS)
    which = "the test rows" if len(rows[shown]) == len(Y) else f"the first {shown.stop} test rows"
    page.heading("Test rows")
    for column, target in enumerate(Y.columns[:_MOST_TARGETS]):
        actual = Y[target]
        predicted = predictions[:, column]

        figure, ax = new_figure(PAGE_WIDTH)
        plot_predictions(actual.iloc[shown], predicted[shown], rows[shown], ax)
        if not rows.is_monotonic_increasing:  # A newest-first file. Time still runs to the right.
            ax.invert_xaxis()
        page.figure(f"predictions-{column + 1}", figure, f"{target}: {which}, one by one.")

        figure, (left, right) = new_panels(1, 2, PAGE_WIDTH, COLUMN_WIDTH - 0.3)
        plot_parity(actual, predicted, left)
        plot_residuals(actual, predicted, right)
        caption = f"{target}: predicted against actual, and residuals."
        page.figure(f"errors-{column + 1}", figure, caption)


def _add_importance(page: Page, assessment: Assessment) -> None:
    dataset = assessment.dataset
    rises = importances(assessment)
    height = rows_height(min(rises.shape[1], MOST_IMPORTANCES))
    figure, ax = new_figure(width_for_labels(rises.columns), height)
    plot_importance(rises, ax, loss="log loss" if dataset.is_classification else "RMSE")
    page.heading("What the model relies on")
    caption = "Permutation importance on test rows. Correlated columns can mask each other."
    page.figure("importance", figure, caption)


def _add_front(page: Page, assessment: Assessment) -> None:
    model = assessment.model
    if not hasattr(model, "front_"):
        return
    front = model.front_
    is_chosen = [member.steps_ is model.steps_ for member in front.model]
    loss = model.history_.attrs["labels"]["best"]
    page.heading("Size against loss")
    page.paragraph(inputs_kept(assessment))
    figure, ax = new_figure(COLUMN_WIDTH, COLUMN_WIDTH)
    plot_sizes(front, ax, chosen=is_chosen.index(True), loss=loss)
    caption = "The models that no other beats in inputs, neurons and loss at once."
    page.figure("front", figure, caption)
    table = pd.DataFrame({"Inputs": front.inputs, "Neurons": front.neurons, loss: front.loss})
    table["Chosen"] = ["yes" if chosen else "" for chosen in is_chosen]
    page.table("front", table, "The same models. Their losses are not of the test rows.")


def _add_evolution(page: Page, assessment: Assessment) -> None:
    model = assessment.model
    if not hasattr(model, "history_"):
        return
    figure, ax = new_figure()
    plot_convergence(model.history_, ax=ax)
    page.heading("Evolution")
    caption = "The loss that the search minimised. It is not one of the scores in the table."
    page.figure("convergence", figure, caption)


def _add_schema(page: Page, assessment: Assessment) -> None:
    page.heading("How the model reads a table")
    page.details(assessment.pipeline[0].schema_.describe().splitlines())


SECTIONS: list[Callable[[Page, Assessment], None]] = [
    _add_scores,
    _add_classes,
    _add_errors,
    _add_importance,
    _add_front,
    _add_evolution,
    _add_schema,
]
