"""The loss of an ELM as a function of its input weights."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..kernels.rows import Rows
from ..network.activations import Activation
from ..network.gradient import descend
from ..network.layer import Layer
from ..network.network import Network
from ..network.problem import LEAST_SQUARES, Problem
from ..network.pruning import keep_best
from ..network.readouts import check_size, primal
from ..runtime.checks import check_integer, check_number, finite_array
from ..runtime.threads import thread_count
from ..runtime.types import Floats, Indices
from ..search.objective import Bounds
from .base import Objective, check_rows, check_weights
from .classes import class_codes, find_classes
from .losses import LossFunction, make_loss, measure
from .model import Model
from .penalties import Pilots, descend_penalised, penalty_share, relative_decay
from .prediction_scorer import PredictionScorer
from .splits import CV, Splitting
from .training_scorer import TrainingScorer


class ELMFitness(Objective):
    """The loss of an ELM with a ridge readout, as a function of its input weights W.

    By default it is the RMSE on the training rows. X and y are used as given, so scale them first.
    The result is within 1e-4, relatively, of exact refits: each network is scored in the cheapest
    precision that can vouch for that.

    Parameters
    ----------
    X : array of shape (n, d)
    y : array of shape (n,) or (n, outputs)
        For a loss of classes: their labels, or a column for each class that holds 1 for it and 0 or
        −1 otherwise. The network then has an output for each class, fitted to 1 and −1.
    n_hidden : int, default=32
    activation : {"p", "sigmoid", "tanh", "relu"} or callable, default="p"
        A function acts on each entry of an array.
    p : float, default=5
        How sharply the p-activation bends; at least 1.
    C : float or "auto", default=0.1
        A larger C regularises less, and `inf` gives the pseudo-inverse. "auto" chooses it here and
        now, on rows that are held out from a few pilot networks.
    sample_weight : array of shape (n,), optional
        A weight of 2 counts as the row given twice, and is held out whole.
    intercept : bool, default=False
        Whether the readout has an unpenalised constant.
    tau : float, default=0.5
        The expectile to fit. "rmse" is then the root of twice the mean expectile loss.
    loss : {"rmse", "mae", "mape", "error", "log_loss"} or callable, default="rmse"
        How predictions are scored; the readout stays the ridge fit. "error" and "log_loss" are for
        classes. A function is called as `loss(y, prediction)`, and also given `sample_weight` if
        the rows' weights differ.
    cv : None, "loo", int, splitter or iterable of (train, test), default=None
        Score the pooled predictions for held-out rows, not the fit to the training rows. "loo"
        leaves out each row. A number gives scikit-learn's unshuffled folds, stratified for classes,
        except that rows with the same inputs stay together.
    groups : array of shape (n,), optional
        Rows with the same label are held out together, by "loo", a number of folds or C="auto".
        A splitter is given the labels.
    weight_decay : float or "auto", optional
        The fitness is the loss times 1 + weight_decay × ΣW² / n, not counting biases. By default
        it is "auto" if C is, and else 0.

    Attributes
    ----------
    shape : the shape of W, (n_hidden, d + 1)
    C, weight_decay : float, as given or chosen
    classes : the label of each output, or None
    label : what the fitness measures, in words

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.preprocessing import scale
    >>> import ga_elm
    >>> X, y = map(scale, load_diabetes(return_X_y=True))
    >>> fitness = ga_elm.ELMFitness(X, y, n_hidden=8, loss="mae", cv="loo")
    >>> run = ga_elm.evolve(ga_elm.make_toolbox(fitness), generations=10, random_state=0)
    >>> fitness.label, run.loss < 0.6
    ('Leave-one-out MAE', True)
    """

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike,
        n_hidden: int = 32,
        activation: str | Callable[[Floats], Floats] = "p",
        p: float = 5,
        C: float | str = 0.1,
        *,
        sample_weight: ArrayLike | None = None,
        intercept: bool = False,
        tau: float = LEAST_SQUARES,
        loss: str | LossFunction = "rmse",
        cv: CV = None,
        groups: ArrayLike | None = None,
        weight_decay: float | str | None = None,
    ) -> None:
        check_integer("n_hidden", n_hidden, 1)
        check_number("tau", tau, 0, 1, "()")
        if weight_decay is None:
            weight_decay = "auto" if isinstance(C, str) else 0
        given_C = _unless_auto("C", C, "(]")
        given_decay = _unless_auto("weight_decay", weight_decay, "[)")
        if groups is not None and cv is None and None not in (given_C, given_decay):
            raise ValueError("groups say which rows are held out together, so they need a cv")
        self.activation = Activation(activation, p)
        self.intercept = bool(intercept)
        self.tau = float(tau)
        self.loss = loss
        self._loss = make_loss(loss, self.tau, flat=np.ndim(y) == 1)
        self.classes = find_classes(y) if self._loss.classes else None

        X, y = check_rows(X, self._coded(y))
        Y = y.reshape(len(y), -1)
        weights = check_weights(sample_weight, len(X))
        self._loss.check(Y[weights > 0], weights[weights > 0])
        check_size(n_hidden + Y.shape[1], X.size + Y.size, copies=2 * thread_count())
        self.shape = (int(n_hidden), X.shape[1] + 1)
        self.columns = (X.shape[1], Y.shape[1])
        self._output_shape = y.shape[1:]
        self._total_weight = float(weights.sum())

        # A power of two rescales exactly, and keeps squares within float32's range.
        self._unit = 2.0 ** (math.frexp(max(Y.max(), -Y.min()))[1] - 1)
        problem = Problem(X, Y / self._unit, weights, self.tau)
        self.rows = Rows.pack(X, problem.Y, None if sample_weight is None else weights)
        self._precisions = (self.rows.single_precision(), self.rows)
        splitting = Splitting(cv, problem, y, groups, self._loss.classes)

        model = Model(int(n_hidden), self.activation, self.intercept, given_C or np.inf, self.tau)
        if given_C is None or given_decay is None:
            pilots = Pilots(model, splitting.problem, self._unit, splitting.pilots(), self._loss)
            given_C, given_decay = pilots.choose(given_C, given_decay)
        self.C = given_C
        self.weight_decay = given_decay
        self._model = replace(model, C=self.C)

        self._cv_parts = splitting.fingerprint_parts()
        self._score: TrainingScorer | PredictionScorer
        if cv is None and loss == "rmse":
            self._score = TrainingScorer(self._model, self._precisions, self._unit)
        else:
            self._score = PredictionScorer(
                self._model, splitting.problem, self._unit, splitting.hold_out, self._loss
            )
        penalised = ", with the penalty on W" if self.weight_decay else ""
        self.label = f"{splitting.label} {self._loss.label}{penalised}"

    def many(self, Ws: ArrayLike, /) -> Floats:
        """The fitness of each of a stack of networks, computed in threads.

        Parameters
        ----------
        Ws : array of shape `(networks, *shape)`
        """
        stack = finite_array("Ws", Ws)
        if stack.shape[1:] != self.shape:
            raise ValueError(f"each W must have shape {self.shape}, got {stack.shape[1:]}")
        losses = self._score(stack)
        if self.weight_decay:
            losses += abs(losses) * penalty_share(stack, self.weight_decay, self._total_weight)
        return losses

    def network(self, W: ArrayLike, /) -> Network:
        """The network with input weights W, and its readout on all rows.

        Parameters
        ----------
        W : array of shape `shape`
        """
        layer = self._model.layer(self._check(W).copy())
        coefficients, _ = primal.solve(layer, self.rows, self._model.ridge, self.tau)
        return Network.of(layer, self._unit * coefficients.reshape(-1, *self._output_shape))

    def loss_on(self, X: ArrayLike, y: ArrayLike) -> Callable[[ArrayLike], float]:
        """A function that gives the `loss` of `network(W)` on other rows, without any penalty.

        Parameters
        ----------
        X, y : array
            The other rows, scaled and coded as the constructor's were.
        """
        inputs, Y = self._other_rows(X, self._coded(y))
        self._loss.check(Y, np.ones(len(Y)))  # Now, and not in the middle of a run.
        targets = Y.reshape(-1, *self._output_shape)
        return lambda W: measure(self.loss, targets, self.network(W).predict(inputs), self.tau)

    def best_neurons(self, pool: ArrayLike, /) -> Indices:
        """The indices of the n_hidden most useful rows of `pool`, by backward elimination.

        Elimination follows the readout's own loss and the penalty on W. With another `loss` or a
        `cv`, its choice must have a better fitness than the pool's first and last n_hidden rows,
        which in a crossover are the parents. Otherwise the fitter of those is returned.

        Parameters
        ----------
        pool : array
            A row for each candidate neuron, as in W.
        """
        count, width = self.shape
        pool = finite_array("pool", pool)
        if pool.ndim != 2 or len(pool) < count or pool.shape[1] != width:
            raise ValueError(f"pool must have shape ({count} or more, {width}), got {pool.shape}")
        charges = None
        if self.weight_decay:
            charges = pool**2 @ relative_decay(pool[:count], self.weight_decay, self._total_weight)
        kept = keep_best(self._model.layer(pool), self._precisions, self.C, count, charges)
        if isinstance(self._score, TrainingScorer):
            return kept
        choices = np.array([kept, np.arange(count), np.arange(len(pool) - count, len(pool))])
        return np.array(choices[self._fittest(pool[choices])])

    def refine(self, W: ArrayLike, steps: int, bounds: Bounds, /) -> Floats:
        """W after up to `steps` quasi-Newton steps within the bounds, each a number or an array.

        The steps lower the fitness or, for the training RMSE, the loss that the readout minimises.
        A loss without a slope follows a stand-in, and W stays as it is unless its fitness gains.

        Parameters
        ----------
        W : array of shape `shape`
        steps : int
        bounds : (lower, upper)
        """
        check_integer("steps", steps, 0)
        box = _check_bounds(bounds, self.shape)
        start = self._check(W).clip(*box)
        score = self._score
        if isinstance(score, TrainingScorer):
            return descend_penalised(self._model, start, self.rows, self.weight_decay, steps, box)

        def fitness(layer: Layer, *_: Rows | float) -> tuple[float, Floats]:
            loss, gradient = score.gradient(layer.W)
            if not math.isfinite(loss):
                return loss, gradient
            factor = 1 + float(penalty_share(layer.W, self.weight_decay, self._total_weight))
            decay = relative_decay(layer.W, self.weight_decay, self._total_weight)
            return factor * loss, factor * (gradient + loss * decay * layer.W)

        refined, _ = descend(self._model.layer(start), self.rows, self.C, 0, steps, fitness, box)
        choices = np.array([start, refined])
        return np.array(choices[self._fittest(choices)])

    def fingerprint_parts(self) -> dict[str, object]:
        """Everything that the fitness depends on, by which a checkpoint knows its problem."""
        rows = self.rows
        arrays = (rows.inputs, rows.targets, rows.root_weights)
        parts: dict[str, object] = {
            "data": [*map(rows.unblock, arrays), self._unit],
            "activation": [self.activation.given, self.activation.p],
            "readout": [self.C, self.intercept, self.tau],
        }
        # Settings that version 1 lacked count only if they are used, so that its runs resume.
        if isinstance(self._score, PredictionScorer):
            parts["score"] = [self.loss, self._cv_parts]
        if self.weight_decay:
            parts["weight decay"] = self.weight_decay
        return parts

    def _coded(self, y: ArrayLike) -> ArrayLike:
        return y if self.classes is None else class_codes(y, self.classes)

    def _fittest(self, Ws: Floats) -> int:
        return int(np.nan_to_num(self.many(Ws), nan=np.inf).argmin())


def _unless_auto(name: str, value: float | str, ends: str) -> float | None:
    if isinstance(value, str) and value == "auto":
        return None
    if isinstance(value, str):
        raise ValueError(f"{name} must be a number or 'auto', got {value!r}")
    check_number(name, value, 0, math.inf, ends)
    return float(value)


def _check_bounds(bounds: Bounds, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    try:
        lower, upper = (np.broadcast_to(np.asarray(bound, float), shape) for bound in bounds)
    except (TypeError, ValueError):
        raise ValueError(f"bounds must be two numbers, or arrays that fit shape {shape}") from None
    if not (lower <= upper).all():
        raise ValueError("each lower bound must be a number, and no more than its upper bound")
    return lower, upper
