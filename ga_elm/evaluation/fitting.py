"""What all evaluations share: how rows are held out, and what an estimator is told of that."""

from sklearn.base import BaseEstimator, clone

from ..data.dataset import Dataset


def seeded_copy(model: BaseEstimator, seed: int, ordered: bool) -> BaseEstimator:
    """An unfitted copy with a seed, whose own hold-outs respect time if the split does."""
    model = clone(model)
    for path, value in model.get_params().items():
        name = path.rpartition("__")[2]  # A pipeline's parameters are named step__parameter.
        if name == "random_state" and value is None:
            model.set_params(**{path: seed})
        if name == "ordered" and ordered:
            model.set_params(**{path: True})
    return model


def is_ordered(dataset: Dataset, ordered: bool | None) -> bool:
    """Whether to hold out the last rows: as the user says, or else if the rows are dated."""
    return dataset.ordered if ordered is None else bool(ordered)


def held_out_words(test_size: float, ordered: bool) -> str:
    share = f"{100 * test_size:.3g}%"
    return f"the last {share} of the rows" if ordered else f"a random {share} of the rows"


def in_target_units(metric: str, dataset: Dataset) -> str:
    """An axis label for an error, such as "RMSE of load (MW)"."""
    targets = dataset.Y.columns
    return f"{metric} of {targets[0]}" if len(targets) == 1 else f"{metric} over all targets"
