"""The flags that set up a search and share out its work."""

import argparse
import importlib.util
import pkgutil
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from ..network.activations import ACTIVATIONS
from ..objectives.losses import LOSSES
from ..search.settings import ALGORITHMS, algorithm_settings
from ..search.toolbox import ENCODINGS, OPERATORS
from .options import listed

# A flag's value on its way to the function that takes, and checks, a parameter of that name.
Option: TypeAlias = Any

_YES_OR_NO = {"yes": True, "true": True, "no": False, "false": False}


class Flag(NamedTuple):
    parse: Callable[[str], Option]
    help: str


def name_or_function(text: str) -> Option:
    """A name as it is, or the user's own function for `file.py:name` or `module:name`."""
    if ":" not in text:
        return text
    source, _, name = text.rpartition(":")
    try:
        spec = importlib.util.spec_from_file_location(Path(source).stem, source)
        if spec is None or spec.loader is None:  # Not a Python file.
            return pkgutil.resolve_name(text)
        # Kept out of sys.modules, so that workers are sent its code and need not have the file.
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return getattr(module, name)
    except Exception as error:
        raise argparse.ArgumentTypeError(
            f"cannot load {text} ({type(error).__name__}: {error})"
        ) from error


def _setting(text: str) -> Option:
    """A whole number, a fraction, or else a name, for a setting that may be any of them."""
    for kind in int, float:
        try:
            return kind(text)
        except ValueError:
            continue
    return None if text == "none" else _YES_OR_NO.get(text, text)


def _named(names: Collection[str]) -> Flag:
    return Flag(name_or_function, f"{', '.join(names)}, or FILE.py:FUNCTION")


# A study's labels name the settings in this order.
FLAGS = {
    "algorithm": _named(ALGORITHMS),
    **{kind: _named(names) for kind, names in OPERATORS.items()},
    "activation": _named(ACTIVATIONS),
    "n_hidden": Flag(int, "hidden neurons"),
    "bits": Flag(int, "for each binary gene"),
    "gray": Flag(_setting, "Gray-coded genes: yes or no"),
    "population_size": Flag(int, ""),
    "generations": Flag(int, ""),
    "evaluations": Flag(int, "the search's budget"),
    "elitism": Flag(int, "the best individuals that pass on unchanged"),
    "tournament_size": Flag(int, ""),
    "p": Flag(float, "how sharply the p-activation bends"),
    "C": Flag(_setting, "a larger C regularises less; or auto"),
    "death_rate": Flag(float, "of death-list selection"),
    "crossover_rate": Flag(float, "for each gene"),
    "mutation_rate": Flag(float, "for each gene"),
    "cxpb": Flag(float, "the chance that a pair is mated"),
    "mutpb": Flag(float, "the chance that a child is mutated"),
    "tau": Flag(float, "the expectile to predict"),
    "loss": _named(LOSSES),
    "cv": Flag(_setting, "score the search on held-out rows: a number of folds, loo or none"),
    "weight_decay": Flag(_setting, "a penalty on the input weights, or auto"),
    "genes": Flag(str, "what evolves: weights, recipe or kernel"),
    "kernel": Flag(str, "of a kernel ELM: auto, rbf, matern or laplace"),
    "time_limit": Flag(float, "seconds for each fit"),
    "refine_steps": Flag(int, "gradient steps for small networks, in the default or compact model"),
    "callbacks": Flag(name_or_function, "FILE.py:FUNCTION, called after each generation"),
}


def _optimisers_with(setting: str) -> str:
    return " and ".join(name for name in ALGORITHMS if setting in algorithm_settings(name))


# Each optimiser's own settings, such as PSO's inertia.
OPTIMISER_FLAGS = {
    name: Flag(_setting, f"of {_optimisers_with(name)}")
    for algorithm in ALGORITHMS
    for name in algorithm_settings(algorithm)
    if name not in FLAGS
}


def add_settings(
    parser: argparse.ArgumentParser, title: str, names: Iterable[str], sweep: bool = False
) -> None:
    """A flag for each name, and --encoding. To `sweep` is to take comma-separated lists.

    This comes after `add_data`, whose --encoding it widens.
    """
    group = parser.add_argument_group(title)
    for name in names:
        flag = (FLAGS | OPTIMISER_FLAGS)[name]
        group.add_argument(
            f"--{name.replace('_', '-')}",
            type=listed(flag.parse) if sweep else flag.parse,
            metavar="A,B" if sweep else "VALUE",
            help=flag.help,
        )
    group.add_argument(
        "--encoding",
        action=_Encoding,
        metavar="A,B" if sweep else "VALUE",
        help="of the genes: binary or real. Any other name, such as gbk, is the file's encoding; "
        "repeat the flag to give both",
    )


class _Encoding(argparse.Action):
    """Genes and files both have an encoding, and no name fits both."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: str | Sequence[str] | None,
        option_string: str | None = None,
    ) -> None:
        names = listed()(str(values))
        if set(names) & set(ENCODINGS):
            namespace.gene_encodings = names
        else:
            namespace.encoding = values


def add_workers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=int, metavar="N", help="local processes; -1 for all cores")
    parser.add_argument("--scheduler", dest="client", metavar="ADDRESS", help="a Dask scheduler")
