"""Operations on an array of counters that threads share. Every thread sees them in one order."""

import platform

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .intrinsics import Context, Definition, Signature, Values, intrinsic

_ORDERING = "seq_cst"
_IS_X86 = platform.machine().lower() in ("x86_64", "amd64")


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


@intrinsic
def spin_pause(_: Context) -> Definition:
    """On x86, idle for some tens of cycles, which leaves the core to its other hardware thread."""

    def emit(context: Context, builder: ir.IRBuilder, _: Signature, args: Values) -> None:
        if _IS_X86:
            kind = ir.FunctionType(ir.VoidType(), [])
            builder.call(
                cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.sse2.pause"), []
            )

    return types.void(), emit
