"""Machine code for `primitives.py`."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.extending import lower_builtin, type_callable
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.np.arrayobj import populate_array

from mcexp.engine.compile import primitives

INT64, INT128 = ir.IntType(64), ir.IntType(128)


def _implements(primitive: Callable[..., Any], typer: Callable[..., Any], arity: int) -> Callable[..., Any]:
    type_callable(primitive)(lambda context: typer)
    return lower_builtin(primitive, *[types.Any] * arity)


def _as_int64(context: Any, builder: Any, signature: Any, values: Any, position: int) -> Any:
    return context.cast(builder, values[position], signature.args[position], types.int64)


def _view(context: Any, builder: Any, kind: Any, data: Any, length: Any) -> Any:
    array = context.make_array(kind)(context, builder)
    size = INT64(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    populate_array(array, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None)
    return array._getvalue()


@_implements(primitives.scale_bits, lambda bits, n: types.Tuple((types.int64, types.uint64)), 2)
def _scale_bits(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    n = _as_int64(context, builder, signature, values, 1)
    product = builder.mul(builder.zext(values[0], INT128), builder.zext(n, INT128))
    halves = [builder.trunc(builder.lshr(product, INT128(64)), INT64), builder.trunc(product, INT64)]
    return context.make_tuple(builder, signature.return_type, halves)


@_implements(primitives.span, lambda array, start, stop: array, 3)
def _span(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    start, stop = (_as_int64(context, builder, signature, values, position) for position in (1, 2))
    whole = context.make_array(signature.args[0])(context, builder, values[0])
    data = builder.gep(whole.data, [start])
    return _view(context, builder, signature.return_type, data, builder.sub(stop, start))


@_implements(primitives.borrow, lambda arrays: arrays, 1)
def _borrow(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    def uncounted(kind: Any, value: Any) -> Any:
        if inner := getattr(kind, "types", None):  # a tuple's members
            members = cgutils.unpack_tuple(builder, value, len(inner))
            return context.make_tuple(builder, kind, list(map(uncounted, inner, members)))
        if isinstance(kind, types.Array):
            array = context.make_array(kind)(context, builder, value)
            array.meminfo = cgutils.get_null_value(array.meminfo.type)
            return array._getvalue()
        return value

    return uncounted(signature.args[0], values[0])


@_implements(primitives.in_registers, lambda stream: stream, 1)
def _in_registers(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    source = context.make_array(signature.args[0])(context, builder, values[0]).data
    words = cgutils.alloca_once(builder, INT64, size=4)
    for word in map(INT64, range(4)):
        builder.store(builder.load(builder.gep(source, [word])), builder.gep(words, [word]))
    return _view(context, builder, signature.return_type, words, INT64(4))


@_implements(primitives.call_back, lambda address, argument: types.int64, 2)
def _call_back(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address, argument = (_as_int64(context, builder, signature, values, position) for position in (0, 1))
    return builder.call(builder.inttoptr(address, ir.FunctionType(INT64, [INT64]).as_pointer()), [argument])


@infer_global(primitives.absent)
class _Absent(AbstractTemplate):
    def generic(self, arguments: Any, named: Any) -> Any:
        return types.float64(*arguments)


@lower_builtin(primitives.absent, types.VarArg(types.Any))
def _absent(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.get_constant(types.float64, 0.0)
