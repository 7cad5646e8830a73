"""Digests of bytes, of plain data and of source text."""

import ast
import hashlib
import json

_DOCUMENTED = ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digest_json(data: object) -> str:
    return digest(json.dumps(data, sort_keys=True).encode())[:32]


def digest_source(source: bytes) -> str:
    """The same whatever the comments, docstrings and layout."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # written for another Python
        return digest(source)
    for node in ast.walk(tree):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node) is not None:
            del node.body[0]
    return digest(ast.unparse(tree).encode())
