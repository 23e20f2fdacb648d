"""The output weights of an ELM: one ridge problem, and the forms in which it can be solved.

| Form              | Suits                           | Also gives                         |
|-------------------|---------------------------------|------------------------------------|
| `PrimalReadout`   | more rows than neurons          |                                    |
| `SpectralReadout` | choosing the ridge              | leave-one-out, GCV, adding rows    |
| `DualReadout`     | more neurons than rows          | leave-one-out, the evidence        |
| `KernelReadout`   | a kernel, with every row a centre | leave-one-out, the evidence      |
| `ReducedReadout`  | a kernel, with fewer centres    | leave-one-out                      |
| `WideReadout`     | thousands of rows and neurons   | outputs for some held-out rows     |
"""

from .dual import DualReadout, KernelReadout
from .interface import LeaveOneOutReadout, Readout, check_size, ridge_penalty
from .primal import PrimalReadout
from .reduced import ReducedReadout
from .spectral import SpectralReadout
from .wide import MOST_DUAL_ROWS, WideReadout, solve_wide

__all__ = [
    "MOST_DUAL_ROWS",
    "DualReadout",
    "KernelReadout",
    "LeaveOneOutReadout",
    "PrimalReadout",
    "Readout",
    "ReducedReadout",
    "SpectralReadout",
    "WideReadout",
    "check_size",
    "ridge_penalty",
    "solve_wide",
]
