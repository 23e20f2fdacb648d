"""The one loss on which all variants of a study on tables are scored."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from ...objectives.losses import Loss, LossFunction, make_loss, measure
from ...runtime.types import Floats
from .settings import Settings, pick
from .variants import is_shared

HYPERVOLUME = "hypervolume"  # Ranks the variants on a function with several losses.
FUNCTION_VALUE = "value"


@dataclass(frozen=True)
class Measure:
    """A `loss` and an expectile `tau`, as `ELMFitness` takes them."""

    loss: str | LossFunction = "rmse"
    tau: float = 0.5

    @classmethod
    def own(cls, settings: Settings) -> Self:
        """What a variant minimises."""
        return cls(settings.get("loss", cls.loss), settings.get("tau", cls.tau))

    @classmethod
    def common(cls, variants: Iterable[Settings]) -> Self:
        """What all variants minimise or, where they differ, the default."""
        variants = list(variants)
        first = variants[0]
        return cls.own(pick(first, [name for name in ("loss", "tau") if is_shared(variants, name)]))

    @property
    def name(self) -> str:
        if self.loss == "rmse" and self.tau != 0.5:
            return f"{self.tau:g}-expectile loss"
        return self._loss().label

    @property
    def is_for_classes(self) -> bool:
        return self._loss().classes

    @property
    def needs_raw_targets(self) -> bool:
        """Whether the loss would change if targets and predictions were shifted together."""
        return self.loss not in ("rmse", "mae")

    def __call__(self, Y: Floats, prediction: Floats) -> float:
        y = Y[:, 0] if Y.shape[1] == 1 else Y  # As the variant's fitness was given it.
        return measure(self.loss, y, prediction, self.tau)

    def _loss(self) -> Loss:
        return make_loss(self.loss, self.tau, flat=True)
