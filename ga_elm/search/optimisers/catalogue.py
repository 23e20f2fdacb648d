"""The optimisers' names."""

from .base import Optimiser
from .cma_es import CMAES
from .differential import DifferentialEvolution
from .genetic import GeneticAlgorithm
from .grey_wolf import GreyWolf
from .nsga2 import NSGA2
from .particle_swarm import ParticleSwarm
from .random_search import RandomSearch
from .sparrow import SparrowSearch
from .whale import Whale

ALGORITHMS: dict[str, type[Optimiser]] = {
    "ga": GeneticAlgorithm,
    "de": DifferentialEvolution,
    "pso": ParticleSwarm,
    "cma_es": CMAES,
    "gwo": GreyWolf,
    "woa": Whale,
    "ssa": SparrowSearch,
    "random": RandomSearch,
    "nsga2": NSGA2,
}
