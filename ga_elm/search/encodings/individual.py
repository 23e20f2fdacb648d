"""The chromosome: one byte per bit, so that DEAP indexes it and NumPy views it."""

from copy import deepcopy
from typing import TYPE_CHECKING, Any

from deap import base

if TYPE_CHECKING:
    from .binary import Codec


class Loss(base.Fitness):
    """A DEAP fitness with one value to minimise, without the arithmetic of general weights."""

    weights = (-1.0,)

    @property
    def values(self) -> tuple[float, ...]:
        return (-self.wvalues[0],) if self.wvalues else ()

    @values.setter
    def values(self, values: tuple[float, ...]) -> None:
        (loss,) = values
        self.wvalues: tuple[float, ...] = (-loss,)

    @values.deleter
    def values(self) -> None:
        self.wvalues = ()


class Individual(bytearray):
    """A bit string with its `fitness`, and the `codec` that gives the bits their meaning."""

    __slots__ = ("__dict__", "codec", "fitness")
    codec: "Codec"

    def __init__(self, *bits: Any) -> None:
        super().__init__(*bits)
        self.fitness = Loss()

    def __deepcopy__(self, memo: Any = None) -> "Individual":
        twin = bytearray.__new__(type(self))  # Constructors would take longer than the copy.
        twin += self
        twin.codec = self.codec
        twin.fitness = object.__new__(type(self.fitness))
        twin.fitness.wvalues = self.fitness.wvalues
        if self.__dict__:
            twin.__dict__ = deepcopy(self.__dict__, memo)
        return twin


def clone(individual: Any) -> Any:
    return individual.__deepcopy__() if type(individual) is Individual else deepcopy(individual)
