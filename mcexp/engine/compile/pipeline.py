"""Numba's pipeline, changed so that the built-in parts can be written plainly, and still compile and run fast."""

from typing import Any

from numba import types
from numba.core import ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import InlineOverloads, NativeLowering, NopythonRewrites
from numba.core.untyped_passes import InlineClosureLikes

NEEDLESS = (InlineClosureLikes, InlineOverloads, NopythonRewrites)  # for code without closures or array expressions


class _Ingredient(JITCodeLibrary):
    """Code that only ever runs inlined in a kernel. It is optimised there, and has no machine code of its own."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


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
        if not _is_built_in(state):
            return bool(super().run_pass(state))
        _index_from_the_front(state.calltypes)
        if not state.flags.forceinline:
            return bool(super().run_pass(state))
        state.library = _Ingredient(state.targetctx.codegen(), state.func_id.func_qualname)
        state.flags.no_compile = True
        super().run_pass(state)
        state.flags.no_compile = False
        handle = [0].copy  # Numba knows a callee by its entry point, which must be a built-in function
        state.targetctx.insert_user_function(handle, state.cr.fndesc, [state.library])
        state.cr = state.cr._replace(cfunc=handle)
        return True


def _is_built_in(state: Any) -> bool:
    return not state.flags.boundscheck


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
        skipped = NEEDLESS if _is_built_in(self.state) else ()
        pipeline.passes = [
            (_Lowering if step is NativeLowering else step, name)
            for step, name in pipeline.passes
            if step not in skipped
        ]
        pipeline.finalize()
        return [pipeline]
