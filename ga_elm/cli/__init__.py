"""The `ga-elm` command: the only place that prints or sets an exit code.

A command is a module of this package with `configure(parser)` and `run(**options)`, and a line
in `COMMANDS`. Only the chosen one is imported, so that the others cost no time.
"""

import argparse
import atexit
import gc
import importlib
import io
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from types import ModuleType
from typing import NoReturn, TypeAlias

Importer: TypeAlias = Callable[[str], ModuleType]

COMMANDS = {
    "demo": "compare GAs and a particle swarm on bundled real data",
    "fit": "train a model on a table, and score it on held-out rows",
    "predict": "apply a saved model to a table",
    "export": "write a saved model as ONNX or C",
    "forecast": "backtest a series, and forecast its next steps",
    "compare": "compare the usual models with the ELMs on a table",
    "study": "compare optimisers, operators and settings, with statistics",
    "report": "rebuild a study's report from its stored runs",
    "plot": "draw saved logs",
}
_FIT_THE_DEFAULT_MODEL = ("fit", "compare")
# Exit codes, as shells and argparse have them.
_FAILED = 1
_BAD_USAGE = 2
_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command that the arguments name, and return its exit code."""
    arguments = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # A console may lack a column name's letters.
            stream.reconfigure(errors="backslashreplace")
    # Only a process of our own may be changed for good. A program that calls `main` passes argv.
    load = _import_and_freeze if argv is None else _import
    try:
        with _first_run_help(arguments[0], load):
            _run(arguments, load)
    except KeyboardInterrupt:
        print("ga-elm: interrupted", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:  # As in `| head`. Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _FAILED
    except Exception as error:
        print(f"ga-elm: error: {' '.join(_explain(error).split())}", file=sys.stderr)
        return _FAILED
    return 0


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(_BAD_USAGE, f"ga-elm: error: {message} (see {self.prog} --help)\n")


def _import(name: str) -> ModuleType:
    return importlib.import_module(name, __name__)


def _import_and_freeze(name: str) -> ModuleType:
    """Imports make many objects and next to no garbage, so the collector is kept off them."""
    gc.disable()
    module = _import(name)
    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)  # Numba imports more as it runs.
    return module


def _first_run_help(command: str, load: Importer) -> AbstractContextManager[None]:
    """It starts before the command's own imports, which are slower."""
    if command not in _FIT_THE_DEFAULT_MODEL:
        return nullcontext()
    helping: AbstractContextManager[None] = load("..kernels.ahead").compiling_ahead()
    return helping


def _run(arguments: list[str], load: Importer) -> None:
    parser = _Parser(prog="ga-elm", description="Evolve Extreme Learning Machines.")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(
            name,
            help=summary,
            description=summary,
            # Flags that are not given stay absent, so that defaults live in signatures alone.
            argument_default=argparse.SUPPRESS,
            conflict_handler="resolve",  # A command may redefine a shared flag.
        )
        if name == arguments[0]:
            command = load(f".{name}")
            command.configure(subparser)
    options = vars(parser.parse_args(arguments))  # Exits unless a command was named.
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        command.run(**options)


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, ValueError | OSError | MemoryError) and str(error):
        return str(error)
    return f"{type(error).__name__}: {error}"  # Unforeseen, so its type is a clue.


def _show_warning(message: Warning | str, *_where: object, **_more: object) -> None:
    first_line = str(message).strip().partition("\n")[0]
    print(f"ga-elm: warning: {first_line}", file=sys.stderr)
