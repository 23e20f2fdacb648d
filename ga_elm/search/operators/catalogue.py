"""The operators' names, and what else is known about them.

To add an operator, write a function with DEAP's signature and give it a line in `OPERATORS`.
One that suits only one encoding needs a line in `NEEDS_ENCODING` too. The rest is optional.
"""

from collections.abc import Callable
from typing import TypeAlias

from deap import tools

from ...runtime.checks import check_name
from ...runtime.types import Indices
from ..objective import Pruning, Refining
from . import adaptive, crossover, informed, mutation, real, selection

Function: TypeAlias = Callable[..., object]
Operator: TypeAlias = str | Function

OPERATORS: dict[str, dict[str, Function]] = {
    "selection": {
        "death_list": selection.selDeathList,
        "tournament": tools.selTournament,
        "roulette": selection.selInverseRoulette,
        "sus": selection.selInverseSUS,
        "best": selection.selBest,
        "random": tools.selRandom,
    },
    "crossover": {
        "per_gene": crossover.cxPerGene,
        "one_point": tools.cxOnePoint,
        "two_point": tools.cxTwoPoint,
        "uniform": crossover.cxUniform,
        "neuron": crossover.cxNeuron,
        "best_neurons": informed.cxBestNeurons,
        "sbx": real.cxSBX,
        "blend": real.cxBlend,
        "none": crossover.cxNone,
    },
    "mutation": {
        "per_gene": mutation.mutPerGene,
        "flip_bit": mutation.mutFlipBit,
        "neuron": mutation.mutNeuron,
        "refine": informed.mutRefine,
        "polynomial": real.mutPolynomial,
        "gaussian": real.mutGaussian,
        "adaptive": adaptive.mutAdaptive,
        "none": mutation.mutNone,
    },
}

# The same operators for a whole population at once. `evolve` uses them if all three have one.
ARRAY_SELECTIONS: dict[Function, Callable[..., Indices]] = {
    selection.selDeathList: selection.death_list,
    selection.selInverseRoulette: selection.roulette,
    selection.selInverseSUS: selection.universal_sampling,
    selection.selBest: selection.best,
    tools.selTournament: selection.tournament,
    tools.selRandom: selection.at_random,
}
ARRAY_VARIATIONS: dict[Function, Callable[..., None]] = {
    crossover.cxPerGene: crossover.cross_per_gene,
    crossover.cxUniform: crossover.cross_uniformly,
    crossover.cxNeuron: crossover.cross_neurons,
    crossover.cxNone: crossover.cross_nothing,
    real.cxSBX: real.cross_sbx,
    real.cxBlend: real.cross_blend,
    tools.cxOnePoint: crossover.cross_at_one_point,
    tools.cxTwoPoint: crossover.cross_at_two_points,
    mutation.mutPerGene: mutation.mutate_per_gene,
    mutation.mutFlipBit: mutation.mutate_bits,
    mutation.mutNeuron: mutation.mutate_neurons,
    mutation.mutRedraw: mutation.mutate_everything,
    mutation.mutNone: mutation.mutate_nothing,
    real.mutPolynomial: real.mutate_polynomially,
    real.mutGaussian: real.mutate_normally,
    tools.mutFlipBit: mutation.mutate_bits,
}

NEEDS_ENCODING: dict[Function, str] = {
    mutation.mutFlipBit: "binary",
    tools.mutFlipBit: "binary",
    real.cxSBX: "real",
    real.cxBlend: "real",
    real.mutPolynomial: "real",
    real.mutGaussian: "real",
    tools.cxBlend: "real",
    tools.cxESBlend: "real",
    tools.cxSimulatedBinary: "real",
    tools.cxSimulatedBinaryBounded: "real",
    tools.mutESLogNormal: "real",
    tools.mutGaussian: "real",
    tools.mutPolynomialBounded: "real",
}

NEEDS_OF_OBJECTIVE: dict[Function, type] = {
    informed.cxBestNeurons: Pruning,
    informed.mutRefine: Refining,
}

# These favour a large fitness value, which here is the worst. Each has a counterpart of ours.
MAXIMISERS: dict[Function, str] = {
    tools.selRoulette: "roulette",
    tools.selStochasticUniversalSampling: "sus",
}


def operator_names(kind: str, encoding: str = "binary") -> list[str]:
    """The names of the built-in operators that suit an encoding.

    Parameters
    ----------
    kind : {"selection", "crossover", "mutation"}
    encoding : {"binary", "real"}

    Returns
    -------
    list of str

    Examples
    --------
    >>> "sbx" in operator_names("crossover"), "sbx" in operator_names("crossover", "real")
    (False, True)
    """
    table = check_name("kind of operator", kind, OPERATORS)
    return [name for name in table if NEEDS_ENCODING.get(table[name], encoding) == encoding]
