"""Python orders a set of text differently in every process. Reversing sets shows whose code relies on that order."""

import ast
from collections.abc import Callable, Iterator
from numbers import Number
from typing import Any

_KINDS = ("set", "frozenset")
_MAKE_SETS = ("__or__", "__and__", "__sub__", "__xor__", "union", "intersection", "difference", "copy")


def makes_sets(source: bytes) -> bool:
    nodes = ast.walk(ast.parse(source))
    return any(isinstance(node, ast.Set | ast.SetComp) or getattr(node, "id", None) in _KINDS for node in nodes)


def with_set_calls(source: bytes) -> ast.Module:
    """The same module, in which braces call `set`, so that `REVERSED` can stand in for them too."""

    class Calls(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> Any:
            node = self.generic_visit(node)
            return (
                ast.Call(ast.Name("set", ast.Load()), [node], []) if isinstance(node, ast.Set | ast.SetComp) else node
            )

    return ast.fix_missing_locations(Calls().visit(ast.parse(source)))


def _has_fixed_hash(item: object) -> bool:
    return all(map(_has_fixed_hash, item)) if isinstance(item, tuple | frozenset) else isinstance(item, Number | None)


def _reversed(kind: Any) -> type:
    def members(self: Any) -> Iterator[Any]:
        items = list(kind.__iter__(self))
        return iter(items) if all(map(_has_fixed_hash, items)) else reversed(items)

    def staying_reversed(method: Callable[..., Any]) -> Callable[..., Any]:
        return lambda self, *others: type(self)(method(self, *others))

    methods = {name: staying_reversed(getattr(kind, name)) for name in _MAKE_SETS}
    return type(kind.__name__, (kind,), {"__iter__": members, **methods})


REVERSED = {"set": _reversed(set), "frozenset": _reversed(frozenset)}
