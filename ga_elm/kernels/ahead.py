"""On the first run, a second process compiles the kernels that the default model needs last.

Numba compiles on one core. The two processes meet in its cache: whatever the second has not
finished in time, the first compiles as usual. Nothing here may share a cached function's name with
another signature, because Numba does not lock the index that tells them apart.
"""

import gc
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ..runtime.threads import thread_count
from .activations import compile_activation
from .bitwise import share_of_differing_bits, swap_tails
from .compiled import awaits_compiling
from .descent import descend_on_squares
from .lbfgs import Search
from .population import pair_up
from .questions import Questions
from .ridge import solve_ridge
from .rows import Rows

_WHOLE_P = 2.0  # Any p with a whole exponent has the same loop as the default model's.


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """Use a spare core inside a `with` block, if no model has been fitted since installing."""
    if thread_count() == 1 or not awaits_compiling(solve_ridge):
        yield
        return
    command = [sys.executable, "-P", "-m", __name__]  # -P: import nothing from the user's folder.
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as process:
        try:
            yield
        finally:
            process.kill()  # Numba renames each file into place, so none is left half written.


def compile_kernels() -> None:
    """Call each on the least input of the right types, roughly in the order of need."""
    rows = Rows.pack(np.eye(2), np.eye(2)).single_precision()
    search = Search(np.ones((1, 3)), -1, 1)
    plain = compile_activation("p", _WHOLE_P, np.float32)
    with_slopes = compile_activation("p", _WHOLE_P, np.float32, slopes=True)
    descend_on_squares(search, rows, plain, with_slopes, 0, 1.0, np.zeros(1), steps=0)

    genes = np.zeros((2, 2), np.uint8)
    share_of_differing_bits(genes)
    swap_tails(genes[0], genes[1], 1, 0.0, 0)
    pair_up(np.arange(2), 0.0, 0)
    compile_activation("p", _WHOLE_P, np.float64)

    questions = Questions.of(np.zeros((1, 1), np.intp), np.zeros((1, 1)))
    questions.outputs(np.eye(2), np.zeros((1, 1, 2), np.float32))
    compile_activation("sigmoid", _WHOLE_P, np.float64)


if __name__ == "__main__":
    gc.disable()  # It would take a twentieth of this short life.
    compile_kernels()
