"""The individuals that DEAP's operators see, and quick ways to copy and to fill them."""

import array
from collections.abc import Iterable, Sequence
from copy import deepcopy
from operator import neg
from typing import TypeVar

import numpy as np
from deap import base

from ...kernels.population import Genes
from .base import Encoding, Individual

Kind = TypeVar("Kind", bound=Individual)


class Loss(base.Fitness):  # type: ignore[misc]
    """A DEAP fitness whose values, however many, are all minimised."""

    def __init__(self, values: Sequence[float] = ()) -> None:
        if len(values):
            self.values = values

    @property
    def weights(self) -> tuple[float, ...]:
        return (-1.0,) * max(len(self.wvalues), 1)

    @property
    def values(self) -> Sequence[float]:
        return tuple(map(neg, self.wvalues))

    @values.setter
    def values(self, values: Sequence[float]) -> None:
        if len(values) == 1:  # The usual case takes half the time this way.
            self.wvalues: tuple[float, ...] = (-values[0],)
        else:
            self.wvalues = tuple(map(neg, values))

    @values.deleter
    def values(self) -> None:
        self.wvalues = ()


class BitIndividual(bytearray):
    """A bit string with one byte per bit, so that DEAP can index it and NumPy can view it."""

    __slots__ = ("__dict__", "codec", "fitness")

    def __init__(self, bits: Iterable[int] = (), codec: Encoding | None = None) -> None:
        super().__init__(bits)
        self.codec = codec
        self.fitness = Loss()

    def __deepcopy__(self, memo: object = None) -> "BitIndividual":
        twin = bytearray.__new__(type(self))  # The constructors would take longer than the copy.
        twin += self
        twin.codec = self.codec
        twin.fitness = object.__new__(type(self.fitness))
        twin.fitness.wvalues = self.fitness.wvalues
        if self.__dict__:
            twin.__dict__ = deepcopy(self.__dict__)
        return twin


class RealIndividual(list[float]):
    """A list of floats: the entries of an array, in C order."""

    __slots__ = ("__dict__", "codec", "fitness")

    def __init__(self, values: Iterable[float] = (), codec: Encoding | None = None) -> None:
        super().__init__(values)
        self.codec = codec
        self.fitness = Loss()

    def __deepcopy__(self, memo: object = None) -> "RealIndividual":
        twin = type(self)(self, self.codec)
        twin.fitness = self.fitness.__deepcopy__(memo)
        if self.__dict__:
            twin.__dict__ = deepcopy(self.__dict__)
        return twin


_OUR_INDIVIDUALS = (BitIndividual, RealIndividual)


def clone(individual: Kind) -> Kind:
    """A deep copy. A list's genes are numbers, so they need not be copied one by one."""
    if isinstance(individual, _OUR_INDIVIDUALS):
        return individual.__deepcopy__()  # type: ignore[return-value]
    if isinstance(individual, list) and hasattr(individual, "fitness"):
        twin = list.__new__(type(individual))
        twin += individual
        vars(twin).update(deepcopy(vars(individual)))
        return twin
    return deepcopy(individual)


def set_genes(individual: Individual, genes: Genes) -> None:
    """Overwrite an individual's genes, whichever kind of sequence it is."""
    if isinstance(individual, array.array):
        individual[:] = array.array(individual.typecode, genes.tolist())
    elif isinstance(individual, bytearray):
        individual[:] = genes.data
    elif isinstance(individual, np.ndarray):
        individual[:] = genes
    else:
        individual[:] = genes.tolist()  # type: ignore[index]


def attributes_of(individual: Individual) -> dict[str, object]:
    """What a user's code has attached to an individual, such as its own step size."""
    attached = getattr(individual, "__dict__", {})
    return {name: value for name, value in attached.items() if name not in ("fitness", "codec")}


def codec_of(individual: Individual, given: Encoding | None = None) -> Encoding:
    """The codec that was given, or else the individual's own."""
    codec = given or getattr(individual, "codec", None)
    if codec is None:
        raise TypeError(
            f"a {type(individual).__name__} does not say what its genes stand for; "
            "register the operator with codec=toolbox.codec, or give it to make_toolbox"
        )
    return codec
