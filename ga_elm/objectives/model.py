"""The settings that turn W into a network, and how much work it is to score one."""

from dataclasses import dataclass

import numpy as np

from ..kernels.crew import LARGEST_SIZE
from ..kernels.rows import Rows
from ..network.activations import Activation
from ..network.layer import Layer
from ..network.problem import LEAST_SQUARES
from ..network.readouts import ridge_penalty
from ..runtime.threads import thread_count
from ..runtime.types import Floats

# Arithmetic operations: fewer do not repay waking a thread, more would delay Ctrl-C.
LEAST_TASK = 2e7
LEAST_CREW_TASK = 4e6  # For a thread that is awake already.
MOST_TASK = 1e10
CREW_CAPACITY = 128  # Networks in a stack.
_MOST_CREW_WEIGHTS = 4096  # In a network, so that the stack which a crew keeps is at most 4 MB.
_ACTIVATION_OPERATIONS = 50  # For each hidden value.


@dataclass(frozen=True)
class Model:
    """All that turns W into a network, apart from the rows."""

    n_hidden: int
    activation: Activation
    intercept: bool
    C: float
    tau: float

    @property
    def ridge(self) -> float:
        return ridge_penalty(self.C)

    @property
    def first_neuron(self) -> int:
        return int(self.intercept)

    @property
    def is_compiled(self) -> bool:
        """Whether one kernel can do all the work."""
        return self.tau == LEAST_SQUARES and not self.activation.function

    def layer(self, W: Floats) -> Layer:
        return Layer(W, self.activation, self.intercept)

    def suits_a_crew(self, rows: Rows) -> bool:
        """Whether a generation is so quick that threads should stay awake for the next."""
        return (
            self.is_compiled
            and self.first_neuron + self.n_hidden <= LARGEST_SIZE
            and self.n_hidden * rows.inputs.shape[1] <= _MOST_CREW_WEIGHTS
            and self.operations(rows) <= LEAST_TASK
        )

    def empty_stack(self, rows: Rows, networks: int) -> Floats:
        return np.zeros((networks, self.n_hidden, rows.inputs.shape[1]))

    def operations(self, rows: Rows) -> int:
        """Roughly, the arithmetic that the training loss of one network takes."""
        size = self.n_hidden + rows.n_outputs
        per_value = 2 * rows.inputs.shape[1] + _ACTIVATION_OPERATIONS + size
        return int(rows.n_rows * size * per_value + 4 * size**3)


def workers_for(operations: float, least_task: float = LEAST_TASK) -> int:
    """How many threads so much work can keep busy."""
    return max(1, min(thread_count(), int(operations / least_task)))
