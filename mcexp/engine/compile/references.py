"""Machine code for `primitives.by_reference`.

Numba copies a named tuple field by field into every function that takes it, and a `Trial` has hundreds. The copies all
vanish once the functions are inlined, but making and removing them would be half of the time that compiling takes.
"""

from hashlib import sha256
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.datamodel.models import PrimitiveModel
from numba.core.extending import lower_builtin, lower_getattr_generic, register_model, type_callable
from numba.core.typing.templates import AttributeTemplate, infer_getattr

from mcexp.engine.compile.primitives import by_reference


class Reference(types.Type):
    """The address of a named tuple. A named tuple within it is reached by address too."""

    def __init__(self, target: Any) -> None:
        self.target = target
        # The name is spelt out in every symbol and at every pass, so it is kept short.
        super().__init__(f"{target.instance_class.__name__}_{sha256(str(target).encode()).hexdigest()[:16]}")
        self._hash = hash(target)

    @property
    def key(self) -> Any:
        return self.target

    def __hash__(self) -> int:
        return self._hash


@register_model(Reference)
class _Address(PrimitiveModel):
    def __init__(self, models: Any, kind: Reference) -> None:
        super().__init__(models, kind, cgutils.voidptr_t)


@type_callable(by_reference)
def _type_reference(context: Any) -> Any:
    return lambda fields: Reference(fields)


@lower_builtin(by_reference, types.BaseNamedTuple)
def _reference(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    place = cgutils.alloca_once(builder, values[0].type)
    builder.store(values[0], place)
    return builder.bitcast(place, cgutils.voidptr_t)


@infer_getattr
class _Fields(AttributeTemplate):
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> Any:  # type: ignore[override]
        if name in kind.target.fields:
            field = kind.target[kind.target.fields.index(name)]
            return Reference(field) if isinstance(field, types.BaseNamedTuple) else field
        return None


@lower_getattr_generic(Reference)
def _field(context: Any, builder: Any, kind: Reference, address: Any, name: str) -> Any:
    whole, number = context.get_value_type(kind.target), kind.target.fields.index(name)
    place = cgutils.gep_inbounds(builder, builder.bitcast(address, whole.as_pointer()), 0, number)
    if isinstance(kind.target[number], types.BaseNamedTuple):
        return builder.bitcast(place, cgutils.voidptr_t)
    return builder.load(place)
