"""How threads cooperate inside kernels: through counters, whose changes all see in one order."""

import ctypes
import sys

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils

from .intrinsics import Context, Definition, Signature, Values, intrinsic

_ORDERING = "seq_cst"

if sys.platform == "win32":
    _yield = ctypes.windll.kernel32.SwitchToThread
else:
    _yield = ctypes.CDLL(None).sched_yield
# By symbol: a kernel that holds a raw address cannot be cached.
binding.add_symbol("ga_elm_yield", ctypes.cast(_yield, ctypes.c_void_p).value)
# Offers the core to any other thread that is ready to run, and else returns at once.
yield_core = types.ExternalFunction("ga_elm_yield", types.void())


def _pointer(
    context: Context, builder: ir.IRBuilder, signature: Signature, args: Values
) -> ir.Value:
    """Point at `counters[place]`, which are the first two arguments."""
    counters = cgutils.create_struct_proxy(signature.args[0])(context, builder, args[0])
    return builder.gep(counters.data, [args[1]])


def _update(operation: str, counters: types.Array) -> Definition:
    def emit(
        context: Context, builder: ir.IRBuilder, signature: Signature, args: Values
    ) -> ir.Value:
        counter = _pointer(context, builder, signature, args)
        return builder.atomic_rmw(operation, counter, args[2], _ORDERING)

    return counters.dtype(counters, types.intp, counters.dtype), emit


@intrinsic
def atomic_add(
    _: Context, counters: types.Array, place: types.Integer, amount: types.Integer
) -> Definition:
    """Add to a counter, and return what it was."""
    return _update("add", counters)


@intrinsic
def atomic_swap(
    _: Context, counters: types.Array, place: types.Integer, value: types.Integer
) -> Definition:
    """Set a counter, and return what it was."""
    return _update("xchg", counters)


@intrinsic
def atomic_read(_: Context, counters: types.Array, place: types.Integer) -> Definition:
    """`counters[place]`, read afresh each time."""

    def emit(
        context: Context, builder: ir.IRBuilder, signature: Signature, args: Values
    ) -> ir.Value:
        counter = _pointer(context, builder, signature, args)
        kind = context.get_value_type(counters.dtype)
        return builder.load_atomic(counter, _ORDERING, counters.dtype.bitwidth // 8, typ=kind)

    return counters.dtype(counters, types.intp), emit
