"""The `ga-elm` command: the only place that prints or sets an exit code."""

import argparse
import importlib
import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

# Each is a module with `configure(parser)` and `run(...)`, imported only when it is chosen.
COMMANDS = {
    "demo": "compare operators on bundled real data",
    "fit": "train a model on a table, and score it on held-out rows",
    "predict": "apply a saved model to a table",
    "compare": "compare the usual models with the ELMs on a table",
    "study": "compare operators and settings, with statistics",
    "report": "rebuild a study's report from its stored runs",
    "plot": "draw saved logs",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"ga-elm: error: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # A console may lack a column name's letters.
            stream.reconfigure(errors="backslashreplace")
    parser = _Parser(prog="ga-elm", description="Evolve Extreme Learning Machines.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    try:
        for name, summary in COMMANDS.items():
            # Flags that are not given stay absent, so that defaults live in signatures alone.
            command = commands.add_parser(
                name, help=summary, description=summary, argument_default=argparse.SUPPRESS
            )
            if name == arguments[0]:
                module = importlib.import_module(f".{name}", __name__)
                module.configure(command)
        options = vars(parser.parse_args(arguments))
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            module.run(**options)
    except KeyboardInterrupt:
        print("ga-elm: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:  # As in `| head`. Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Exception as error:
        print(f"ga-elm: error: {' '.join(_explain(error).split())}", file=sys.stderr)
        return 1
    return 0


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    expected = isinstance(error, ValueError | OSError | MemoryError) and str(error)
    return expected or f"{type(error).__name__}: {error}"


def _show_warning(message: Any, *_: Any, **__: Any) -> None:
    print(f"ga-elm: warning: {str(message).strip().splitlines()[0]}", file=sys.stderr)
