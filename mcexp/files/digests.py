"""Digests of bytes, of plain data and of source text."""

import ast
import hashlib
import json

_DOCUMENTED = ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digest_json(data: object) -> str:
    try:
        text = json.dumps(data, sort_keys=True)
    except TypeError:  # keys that mix text and numbers have no order
        text = json.dumps(json.loads(json.dumps(data)), sort_keys=True)
    return digest(text.encode())[:32]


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
