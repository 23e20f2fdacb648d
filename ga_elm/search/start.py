"""The first population: drawn at random, made by the user's own functions, or given."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from deap.base import Toolbox
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..kernels.population import Genes
from ..runtime.checks import check_memory, finite_array
from ..runtime.types import Floats
from .encodings.base import Encoding, Individual
from .encodings.individual import attributes_of, clone
from .operators.registered import check_operators
from .optimisers.base import Search, draw_seeds
from .population import Species
from .scoring import Candidates

_BYTES_PER_GENE = {"binary": 4, "real": 64}  # With the copies that a generation makes.
_ROUNDING = 1e-6  # Of a range. An array saved in single precision may pass its bounds by that.


class FirstPopulation(NamedTuple):
    species: Species
    candidates: Candidates


def new_individual(codec: Encoding, genes: ArrayLike | None = None) -> Individual:
    """`toolbox.individual`: a random individual, or one with the given genes."""
    return codec.random_individual() if genes is None else codec.individual(genes)


def new_population(toolbox: Toolbox, n: int) -> list[Individual]:
    """`toolbox.population`: n individuals from `toolbox.individual`."""
    check_operators(toolbox)  # Under DEAP's loops, this is the last chance to say what is wrong.
    _check_size(toolbox.codec, n)
    return [toolbox.individual() for _ in range(n)]


def read_initial(initial: Iterable[ArrayLike] | None, codec: Encoding) -> list[Individual | Floats]:
    """The individuals and arrays given as `initial`, checked against the toolbox's codec."""
    if initial is None:
        return []
    if isinstance(initial, np.ndarray) and initial.shape == codec.shape:
        initial = [initial]
    starts: list[Individual | Floats] = []
    for index, item in enumerate(initial):
        own_codec = getattr(item, "codec", None) or codec
        if hasattr(item, "fitness") and own_codec is codec:
            starts.append(clone(item))  # type: ignore[arg-type, type-var]
        elif hasattr(item, "fitness"):  # From another toolbox or optimiser.
            starts.append(_checked_array(own_codec.decode(item), index, codec))  # type: ignore[arg-type]
        else:
            starts.append(_checked_array(item, index, codec))
    return starts


def initial_arrays(initial: Sequence[Individual | Floats], codec: Encoding) -> Floats:
    """The stack of the arrays that `read_initial`'s results stand for."""
    arrays = [codec.decode(one) if hasattr(one, "fitness") else one for one in initial]
    return np.array(arrays, np.float64).reshape(len(initial), *codec.shape)


def first_population(
    search: Search, initial: Sequence[Individual | Floats], rng: Generator
) -> FirstPopulation:
    """Those given, and then as many new ones as are missing."""
    toolbox = search.toolbox
    codec = search.codec
    size = search.limits.population_size
    _check_size(codec, size)
    if len(initial) > size:
        raise ValueError(f"initial has {len(initial)} individuals, but population_size is {size}")
    missing = size - len(initial)
    drawn: list[Individual] = []
    if _draws_uniformly(toolbox):
        new_genes = codec.random_rows(draw_seeds(rng)[0], missing)
    else:
        drawn = _draw(search, missing)
        new_genes = _as_genes(drawn, search)
    genes = np.concatenate([_as_genes(initial, search), new_genes]) if initial else new_genes

    made = {row: one for row, one in enumerate(initial) if hasattr(one, "fitness")}
    made |= dict(enumerate(drawn, len(initial)))
    if codec is not toolbox.codec or not made:
        return FirstPopulation(Species(codec), genes)
    species = _species_of(made[max(made)], codec)
    if not any(map(attributes_of, made.values())):
        return FirstPopulation(species, genes)
    individuals = [
        species.adopt(made[row]) if row in made else species.individual(genes[row])
        for row in range(size)
    ]
    return FirstPopulation(species, individuals)


def usual_species(search: Search) -> Species:
    """The kind of individual that the toolbox makes, for a run that resumes."""
    if search.codec is not search.toolbox.codec or _draws_uniformly(search.toolbox):
        return Species(search.codec)
    return _species_of(_draw(search, 1)[0], search.codec)


def _draws_uniformly(toolbox: Toolbox) -> bool:
    own_population = getattr(toolbox.population, "func", None) is new_population
    return own_population and getattr(toolbox.individual, "func", None) is new_individual


def _draw(search: Search, count: int) -> list[Individual]:
    with search.scorer.operating(generation=0):
        drawn = list(search.toolbox.population(n=count)) if count else []
    if len(drawn) != count:
        raise ValueError(f"toolbox.population was asked for {count} individuals, got {len(drawn)}")
    if not all(hasattr(individual, "fitness") for individual in drawn):
        raise TypeError(
            "toolbox.population must make individuals with a fitness, as toolbox.individual, "
            "toolbox.encode and DEAP's creator do"
        )
    return drawn


def _species_of(individual: Individual, codec: Encoding) -> Species:
    if max(individual.fitness.weights) >= 0:
        raise ValueError(
            "evolve minimises, so the weights of an individual's fitness must be negative, "
            f"got {individual.fitness.weights}"
        )
    return Species(codec, Species(codec).adopt(clone(individual)))


def _as_genes(starts: Sequence[Individual | Floats], search: Search) -> Genes:
    """Individuals of the run's own encoding keep their genes. All else goes by its array."""
    codec = search.codec
    genes = codec.encode_rows(initial_arrays(starts, search.toolbox.codec))
    if codec is search.toolbox.codec:
        for row, one in enumerate(starts):
            if hasattr(one, "fitness"):
                genes[row] = codec.repair(codec.genes_of([one]))[0]
    return genes


def _checked_array(values: ArrayLike, index: int, codec: Encoding) -> Floats:
    array = finite_array(f"initial[{index}]", values)
    if array.shape not in (codec.shape, (codec.size,)):
        raise ValueError(f"initial[{index}] must have shape {codec.shape}, got {array.shape}")
    flat = array.ravel()
    excess = np.maximum(codec.flat_lower - flat, flat - codec.flat_upper)
    outside = np.flatnonzero(excess > _ROUNDING * codec.ranges)
    if len(outside):
        raise ValueError(
            f"initial[{index}] holds {flat[outside[0]]:g}, which is outside the bounds; "
            "widen them, or clip the array"
        )
    return flat.reshape(codec.shape)


def _check_size(codec: Encoding, count: int) -> None:
    size = count * codec.length * _BYTES_PER_GENE.get(codec.name, 0)
    check_memory(f"a population of {count:,}", size)
