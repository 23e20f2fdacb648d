"""The held-out loss of a network as a function of its structure: which inputs, how many neurons.

Weights are left to gradients. Each fold has a large, trained *parent* network. A structure is cut
out of that parent and then refined, which needs far fewer steps than a random start, and ends in
better minima.
"""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..network import gradient
from ..network.activations import Activation
from ..network.layer import Layer
from ..network.network import Network
from ..network.problem import Problem
from ..network.pruning import keep_best
from ..network.readouts import primal, ridge_penalty
from ..runtime.threads import thread_map
from ..runtime.types import Floats, Indices, Mask

_KEPT = 0.5  # An input is used if its gene is above this.
_JITTER = 1e-6  # Keeps the covariance of collinear, standardised columns invertible.
_FLOAT32_PENALTY = 1e-5  # Per unit of row weight. Above it, the penalty hides float32's rounding.
_BIAS_DECAY = 0.1  # A bias only moves a neuron's bend, so it is penalised less than a weight.


def weight_decay(layer: Layer, C: float) -> Floats:
    """The penalty on each column of W."""
    shares = np.append(np.ones(layer.W.shape[1] - 1), _BIAS_DECAY)
    penalties: Floats = shares * ridge_penalty(C)
    return penalties


def is_coarse(C: float, total_weight: float) -> bool:
    """Whether float32 gradients will do at this penalty."""
    return C * total_weight < 1 / _FLOAT32_PENALTY


class Structure(NamedTuple):
    """The numbers of the inputs that a network uses, its size, and its penalty."""

    inputs: tuple[int, ...]
    neurons: int
    C: float


class Fold(NamedTuple):
    """Rows to learn from, the parent's W, which saw only those, and the rows to predict."""

    training: Problem
    parent: Floats
    held_X: Floats


class Candidate(NamedTuple):
    """A structure, its network for each fold, and their held-out outputs, fold after fold."""

    structure: Structure
    networks: list[Network]
    outputs: Floats
    loss: float


@dataclass(frozen=True)
class Genome:
    """Genes from 0 to 1: one for each input, one for the size, and one for the penalty."""

    input_count: int
    sizes: tuple[int, ...]
    Cs: tuple[float, ...]

    def decode(self, genes: Floats) -> Structure:
        *input_genes, size_gene, penalty_gene = genes
        inputs = np.flatnonzero(np.greater(input_genes, _KEPT)).tolist()
        inputs = inputs or [int(np.argmax(input_genes))]  # A network needs an input.
        neurons = self.sizes[_choice(size_gene, len(self.sizes))]
        return Structure(tuple(inputs), neurons, self.Cs[_choice(penalty_gene, len(self.Cs))])

    def encode(self, structure: Structure) -> Floats:
        input_genes = np.isin(np.arange(self.input_count), structure.inputs)
        size_gene = (self.sizes.index(structure.neurons) + 0.5) / len(self.sizes)
        penalty_gene = (self.Cs.index(structure.C) + 0.5) / len(self.Cs)
        return np.append(input_genes, [size_gene, penalty_gene])


def _choice(gene: float, count: int) -> int:
    return min(int(gene * count), count - 1)


@dataclass(frozen=True, eq=False)
class Trainer:
    """Fits a structure, from the neurons of a network that is at least as large.

    Attributes
    ----------
    inputs : for each column of X, the number of the input that it encodes
    loss : what the gradients lower, beside the penalty on W
    """

    inputs: Indices
    activation: Activation
    loss: gradient.Loss

    def fit(self, structure: Structure, problem: Problem, start: Floats, steps: int) -> Network:
        """A network on all of X's columns, whose weights are zero for the unused ones."""
        used = np.isin(self.inputs, structure.inputs)
        rows = problem._replace(X=problem.X[:, used]).pack()
        single = rows.single_precision()
        C = structure.C
        coarse = single if is_coarse(C, float(problem.weights.sum())) else None
        layer = Layer(_without_columns(start, problem.X, used), self.activation, intercept=True)

        # The neurons that stay take over from those that go, so prune in two stages.
        stages = [(structure.neurons, steps)]
        if len(layer.W) > 2 * structure.neurons:
            stages.insert(0, (2 * structure.neurons, math.ceil(steps / 2)))
        for neurons, stage_steps in stages:
            if len(layer.W) > neurons:
                layer = replace(layer, W=layer.W[keep_best(layer, (single, rows), C, neurons)])
            if stage_steps:
                decay = weight_decay(layer, C)
                W, _ = gradient.descend(
                    layer, rows, C, decay, stage_steps, self.loss, single=coarse
                )
                layer = replace(layer, W=W)

        coefficients = primal.solve(layer, rows, ridge_penalty(C), problem.tau).coefficients
        whole_W = np.zeros((len(layer.W), len(used) + 1))
        whole_W[:, np.append(used, True)] = layer.W
        return Network.of(replace(layer, W=whole_W), coefficients)


def _without_columns(W: Floats, X: Floats, used: Mask) -> Floats:
    """W for the used columns, which stand in for the others as far as they can predict them."""
    kept = np.column_stack([X[:, used], np.ones(len(X))])
    lost = X[:, ~used] @ W[:, :-1][:, ~used].T
    covariance = kept.T @ kept + _JITTER * len(X) * np.eye(kept.shape[1])
    stand_ins = np.linalg.solve(covariance, kept.T @ lost)
    narrower: Floats = W[:, np.append(used, True)] + stand_ins.T
    return narrower


class StructureFitness:
    """From genes to three losses: the held-out loss, the inputs used, and the neurons.

    Parameters
    ----------
    judge : a function from the folds' held-out outputs, one below the other, to their loss
    steps : the gradient steps for each fold's network
    deadline : on the clock of `time.perf_counter`. Later, a new structure's loss is infinite.

    Attributes
    ----------
    candidates : every structure scored so far. None is scored twice.
    """

    def __init__(
        self,
        genome: Genome,
        trainer: Trainer,
        folds: Sequence[Fold],
        judge: Callable[[Floats], float],
        steps: int,
        deadline: float = math.inf,
    ) -> None:
        self.genome = genome
        self.shape = (genome.input_count + 2,)
        self.bounds = (0.0, 1.0)
        self.candidates: dict[Structure, Candidate] = {}
        self._trainer = trainer
        self._folds = folds
        self._judge = judge
        self._steps = steps
        self._deadline = deadline

    def __call__(self, genes: Floats, /) -> Floats:
        losses: Floats = self.many(np.asarray(genes)[None])[0]
        return losses

    def many(self, stack: Floats, /) -> Floats:
        structures = [self.genome.decode(genes) for genes in stack]
        new = [each for each in dict.fromkeys(structures) if each not in self.candidates]
        for candidate in thread_map(lambda each: self._score(each, each is new[0]), new):
            if candidate:
                self.candidates[candidate.structure] = candidate
        losses = np.full((len(structures), 3), np.inf)
        for row, structure in zip(losses, structures, strict=True):
            if structure in self.candidates:
                row[:] = self.candidates[structure].loss, len(structure.inputs), structure.neurons
        return losses

    def rough_loss(self, structure: Structure) -> float:
        """The held-out loss without any gradient step, which is quick, and is not remembered."""
        return self._train(structure, steps=0).loss

    def is_late(self) -> bool:
        return time.perf_counter() > self._deadline

    def _score(self, structure: Structure, is_first: bool) -> Candidate | None:
        is_needed = is_first and not self.candidates
        if self.is_late() and not is_needed:
            return None
        return self._train(structure, self._steps)

    def _train(self, structure: Structure, steps: int) -> Candidate:
        networks = []
        outputs = []
        for training, parent, held_X in self._folds:
            network = self._trainer.fit(structure, training, parent, steps)
            networks.append(network)
            outputs.append(network.predict(held_X))
        stacked = np.vstack(outputs)
        return Candidate(structure, networks, stacked, self._judge(stacked))
