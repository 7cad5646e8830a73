"""Numba's pages of errors, cut down to one line about the user's own code."""

import dis
import re
from collections.abc import Sequence
from pathlib import Path
from types import CodeType

from mcexp.errors import McexpError
from mcexp.files.places import is_mcexp

DEBUG_ADVICE = "debug=true runs it in plain Python"
_PLACE = re.compile(r'File "([^"]+)", line (\d+):')
_CAUSE = re.compile(
    r"(Untyped global name '\w+'|Unknown attribute '\w+'|Cannot unify .*? for '\w+"
    r"|No implementation of function Function\(<(?:built-in function|function|ufunc|class) '?([\w.]+)"
    r"|Use of unsupported .*|Unsupported .*|Invalid use of .*|Can't unify return type|failed to unpack .*"
    r"|Cannot infer the type of variable '\w+'|The use of .* is unsupported|Module .* has no attribute \w+)"
)


def uncompilable(error: Exception, theirs: Sequence[CodeType]) -> McexpError:
    """`theirs` is the code of the user's own parts."""
    text = re.sub(r"\x1b\[\d*m", "", str(error))
    if mention := next((match for match in _PLACE.finditer(text) if _is_theirs(Path(match[1]))), None):
        file, line, cause = mention[1], mention[2], _last_cause(text[: mention.start()])
    elif undefined := re.search(r"name '(\w+)' is not defined", text):  # Numba gives no place for this
        uses = [
            (code.co_filename, step.positions.lineno)
            for code in theirs
            for step in dis.get_instructions(code)
            if step.argval == undefined[1] and step.positions
        ]
        (file, line), cause = (*uses, (theirs[0].co_filename, theirs[0].co_firstlineno))[0], undefined[0]
    else:
        code = max(theirs, key=lambda code: text.rfind(f"<function {code.co_name} at"))  # the innermost comes last
        is_named = f"<function {code.co_name} at" in text
        file, line, cause = (
            code.co_filename,
            code.co_firstlineno,
            f"in {code.co_name}" if is_named else "check what it returns",
        )
    mend = f"keep to numbers and NumPy arrays, or {DEBUG_ADVICE}"
    return McexpError(f"{file}, line {line}: Numba cannot compile this ({cause}); {mend}")


def _is_theirs(file: Path) -> bool:
    return file.is_file() and not is_mcexp(str(file)) and "numba" not in file.resolve().parts


def _last_cause(text: str) -> str:
    """The innermost complaint comes last."""
    if not (causes := list(_CAUSE.finditer(text))):
        return "a type that it does not support"
    return f"{causes[-1][2]} does not take these arguments" if causes[-1][2] else causes[-1][1][:120]


def failed(error: Exception, suspects: Sequence[str]) -> McexpError:
    """Machine code cannot say where it was, so all the user's functions are named."""
    cause = f"{type(error).__name__}: {error}, in {' or '.join(dict.fromkeys(suspects))}"
    return McexpError(f"a compiled part failed ({cause}); {DEBUG_ADVICE}, and shows the line")
