"""Numba's pages of errors, cut down to one line about the user's own code."""

import re
from collections.abc import Iterable
from pathlib import Path

from mcexp.errors import McexpError
from mcexp.learning.recipe import Part

DEBUG_ADVICE = "debug=true runs it in plain Python"
_PLACE = re.compile(r'File "([^"]+)", line (\d+):')
_CAUSE = re.compile(
    r"(Untyped global name '\w+'|NameError: .*|Unknown attribute '\w+'|Cannot unify .*? for '\w+"
    r"|No implementation of function Function\(<(?:built-in function|function|ufunc|class) '?([\w.]+)"
    r"|Use of unsupported .*|Unsupported .*|Invalid use of .*|Can't unify return type|failed to unpack .*"
    r"|Cannot infer the type of variable '\w+'|The use of .* is unsupported|Module .* has no attribute \w+)"
)


def uncompilable(error: Exception, parts: Iterable[Part]) -> McexpError:
    text = re.sub(r"\x1b\[\d*m", "", str(error))
    package = Path(__file__).parents[1]
    places = [
        match
        for match in _PLACE.finditer(text)
        if (file := Path(match[1]).resolve()).is_file()
        and package not in file.parents
        and "numba" not in file.parts
    ]
    if places:
        place, text = f"{places[0][1]}, line {places[0][2]}", text[: places[0].start()]
    else:  # the function compiles, but what it returns does not fit the loop
        code = next(part.function.__code__ for part in parts if not part.is_built_in)
        place = f"{code.co_filename}, line {code.co_firstlineno}"
    causes = list(_CAUSE.finditer(text))
    if not places or not causes:
        cause = "check what it returns" if not places else type(error).__name__
    elif causes[-1][2]:
        cause = f"{causes[-1][2]} does not take these arguments"
    else:
        cause = causes[-1][1][:120]
    return McexpError(
        f"{place}: Numba cannot compile this ({cause}); keep to numbers and NumPy arrays, or {DEBUG_ADVICE}"
    )


def failed(error: Exception) -> McexpError:
    return McexpError(
        f"a compiled part failed ({type(error).__name__}: {error}); {DEBUG_ADVICE}, and shows the line"
    )
