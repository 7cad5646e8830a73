"""Numba's pipeline, with two changes that let the built-in parts be written plainly and still run fast."""

from typing import Any

from numba import types
from numba.core import ir
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering


class _ShortLoops(Lower):
    def pre_lower(self) -> None:
        super().pre_lower()
        # Our loops are short and of random length. Unrolled, each would end in several mispredicted branches.
        self.function.attributes.add("optsize")


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):
    _name = "mcexp_lowering"

    @property
    def lowering_class(self) -> type:
        return _ShortLoops

    def run_pass(self, state: Any) -> bool:
        if not state.flags.boundscheck:
            _index_from_the_front(state.calltypes)
        return bool(super().run_pass(state))


def _index_from_the_front(calltypes: Any) -> None:
    """Built-in code never indexes from the end, as in `a[-1]`, so spare every index the test for that."""
    for node, signature in list(calltypes.items()):
        indexes = isinstance(node, ir.SetItem) or getattr(node, "op", None) == "getitem"
        if indexes and isinstance(signature.args[0], types.Array):
            array, position, *value = signature.args
            if isinstance(position, types.Integer):
                position = types.uintp
            elif (axes := getattr(position, "types", ())) and all(isinstance(i, types.Integer) for i in axes):
                position = types.UniTuple(types.uintp, len(axes))
            del calltypes[node]
            calltypes[node] = signature.replace(args=(array, position, *value))


class Pipeline(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [(_Lowering if step is NativeLowering else step, name) for step, name in pipeline.passes]
        pipeline.finalize()
        return [pipeline]
