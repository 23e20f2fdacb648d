"""Operations that Numba lacks, written as LLVM code through its extension interface.

Each function here is given the types of its arguments. It returns its signature, and a function
that emits its instructions.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba import TypingError, extending, types
from numba.core import cgutils

# Numba publishes no classes for the contexts and signatures that it hands to an extension.
Context: TypeAlias = Any
Signature: TypeAlias = Any
Values: TypeAlias = Sequence[ir.Value]
Definition: TypeAlias = tuple[
    Signature, Callable[[Context, ir.IRBuilder, Signature, Values], ir.Value | None]
]

_SHORT_POLYNOMIAL = 8  # Terms. In a longer chain, each product waits too long for the one before.


def intrinsic(define: Callable[..., Definition]) -> Callable[..., Any]:
    """Make a definition callable from compiled code. Constant arguments arrive as literals."""
    function: Callable[..., Signature] = extending.intrinsic(prefer_literal=True)(define)
    return function


@intrinsic
def polynomial(_: Context, x: types.Float, coefficients: types.UniTuple) -> Definition:
    """Evaluate a tuple of coefficients, lowest first, unrolled and in x's precision."""

    def emit(context: Context, builder: ir.IRBuilder, _: Signature, args: Values) -> ir.Value:
        def horner(terms: Values, at: ir.Value) -> ir.Value:
            if len(terms) == 1:
                return terms[0]
            product = builder.fmul(horner(terms[1:], at), at, flags=["contract"])
            return builder.fadd(product, terms[0], flags=["contract"])

        at, given = args
        terms = [
            context.cast(builder, term, coefficients.dtype, x)
            for term in cgutils.unpack_tuple(builder, given)
        ]
        if len(terms) < _SHORT_POLYNOMIAL:
            return horner(terms, at)
        square = builder.fmul(at, at)  # Even and odd terms: two chains, half as long.
        return horner([horner(terms[::2], square), horner(terms[1::2], square)], at)

    return x(x, coefficients), emit


def _integer_like(real: types.Float) -> types.Integer:
    return types.int32 if real == types.float32 else types.int64


def _reinterpret(
    context: Context, builder: ir.IRBuilder, signature: Signature, args: Values
) -> ir.Value:
    return builder.bitcast(args[0], context.get_value_type(signature.return_type))


@intrinsic
def to_bits(_: Context, x: types.Float) -> Definition:
    """The integer that has the bits of x."""
    return _integer_like(x)(x), _reinterpret


@intrinsic
def from_bits(_: Context, bits: types.Integer, like: types.Float) -> Definition:
    """The number of `like`'s precision that has these bits."""
    return like(_integer_like(like), like), _reinterpret


@intrinsic
def lowest_set_bit(_: Context, word: types.Integer) -> Definition:
    """The place of the lowest 1 in a word that is not 0."""

    def emit(context: Context, builder: ir.IRBuilder, _: Signature, args: Values) -> ir.Value:
        return builder.cttz(args[0], cgutils.true_bit)

    return word(word), emit


@intrinsic
def flat(_: Context, array: types.Array) -> Definition:
    """`array.ravel()` as a borrowed view, which needs no count of references."""
    if array.layout != "C":
        raise TypingError(f"only a C-ordered array can be flattened, got {array}")
    vector = array.copy(ndim=1)

    def emit(context: Context, builder: ir.IRBuilder, _: Signature, args: Values) -> ir.Value:
        source = context.make_array(array)(context, builder, args[0])
        view = context.make_array(vector)(context, builder)
        context.populate_array(
            view,
            data=source.data,
            shape=[source.nitems],
            strides=[source.itemsize],
            itemsize=source.itemsize,
            meminfo=None,
        )
        return view._getvalue()

    return vector(array), emit


@intrinsic
def by_reference(_: Context, number: types.Integer) -> Definition:
    """A pointer to a 64-bit copy of the number, which lasts until the calling function returns."""

    def emit(context: Context, builder: ir.IRBuilder, _: Signature, args: Values) -> ir.Value:
        return cgutils.alloca_once_value(builder, args[0])

    return types.CPointer(types.int64)(types.int64), emit


@intrinsic
def call_address(_: Context, address: types.Integer, arguments: types.BaseTuple) -> Definition:
    """Call what `compiled.address_of` made, with a tuple of arguments of its examples' types."""

    def emit(context: Context, builder: ir.IRBuilder, _: Signature, args: Values) -> ir.Value:
        values = cgutils.unpack_tuple(builder, args[1])
        returned = context.get_value_type(types.void)
        kind = ir.FunctionType(returned, [value.type for value in values])
        return builder.call(builder.inttoptr(args[0], kind.as_pointer()), values)

    return types.void(types.intp, arguments), emit
