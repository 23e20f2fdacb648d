"""Timing that tolerates a busy machine: CPU seconds on one thread, without compilation."""

import os
import sys
import time
from contextlib import contextmanager

from numba.core import event
from threadpoolctl import threadpool_limits

import ga_elm

_MOST_CALLS = 3
_ENOUGH_SECONDS = 0.4


@contextmanager
def one_thread():
    with ga_elm.threads(1), threadpool_limits(1):
        yield


def clock():
    """The CPU seconds of this process, and of its children that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def seconds(function, *arguments, **options):
    """The best of a few calls, or one if it is slow. Calls that compile or import do not count."""
    times = []
    while len(times) < _MOST_CALLS and sum(times) < _ENOUGH_SECONDS:
        modules = len(sys.modules)
        with event.install_recorder("numba:compile") as compilations:
            start = clock()
            function(*arguments, **options)
            spent = clock() - start
        if not compilations.buffer and len(sys.modules) == modules:
            times.append(spent)
    return min(times)
