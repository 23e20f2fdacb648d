"""Writing a model in the format that a file's name asks for."""

import importlib.util
import re
from pathlib import Path

from ...runtime.checks import check_name
from ...runtime.files import PathLike, atomic_write
from .c_file import to_c
from .program import Exportable, make_program

DTYPES = ("float64", "float32")


def export_model(model: Exportable, path: PathLike, *, dtype: str = "float64") -> None:
    """Write a fitted model as ONNX or as C, in raw units and with all its preparation.

    The file takes one number for each of the training columns, in their order. It gives the
    targets or, for a classifier, the probabilities in the order of `classes_`. A gap is passed as
    NaN, and a category as the code that the file lists for it.

    Parameters
    ----------
    model : a ga_elm estimator, a pipeline of a `TableEncoder` and one, or a network
        A network is what `ELMFitness.network` or `KernelFitness.network` returns.
    path : str or Path
        It is replaced whole or not at all. "plant.onnx" maps a tensor of shape (rows, columns) to
        one of shape (rows, outputs), and needs the extra `ga_elm[onnx]`. "plant.c" is C99, and
        defines `void plant_predict(const double *inputs, double *outputs)`.
    dtype : {"float64", "float32"}, default="float64"
        The type of ONNX's two tensors. The arithmetic between them is always in float64.

    Examples
    --------
    >>> import pathlib, tempfile, ga_elm
    >>> model = ga_elm.ELMRegressor(random_state=0).fit([[0], [1], [2], [3]], [1, 3, 5, 7])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "plant.c")
    ...     ga_elm.export_model(model, path)
    ...     print(path.read_text().splitlines()[2].strip())
    void plant_predict(const double *inputs, double *outputs);
    """
    check_name("dtype", dtype, dict.fromkeys(DTYPES))
    suffix = Path(path).suffix.lower()
    name = _identifier(Path(path).stem)
    if suffix == ".c":
        if dtype != "float64":
            raise ValueError(f"a C file takes doubles; the type {dtype} is for ONNX alone")
        content = to_c(make_program(model, dtype), name)
    elif suffix == ".onnx":
        if importlib.util.find_spec("onnx") is None:
            raise ValueError('writing ONNX needs an optional package: pip install "ga_elm[onnx]"')
        from .onnx_graph import to_onnx

        content = to_onnx(make_program(model, dtype), name, dtype)
    else:
        raise ValueError(f"{path}: the name must end in .onnx or .c, which chooses the format")
    with atomic_write(path) as file:
        file.write(content)


def _identifier(stem: str) -> str:
    """The start of the file's names in C. Each gets an ending, so none can be a keyword."""
    name = re.sub(r"[^A-Za-z0-9_]", "_", stem).strip("_")
    return name if name[:1].isalpha() else f"model_{name}".rstrip("_")
