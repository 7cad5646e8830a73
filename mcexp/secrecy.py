"""Recognise a password or token by its place in an address."""

import re

STARS = "***"
# What follows a scheme. An address that was taken for a path has lost a slash; a file's address has three.
_SLASHES = r"(?<=\w\w:)[/\\]{1,2}(?![/\\])"
# TOKEN@ or USER:PASSWORD@. Nobody escapes a password, so it may hold anything, but a number is a port.
_LOGIN = re.compile(rf"({_SLASHES})[^\s/:]*(?::\S*|:(?![\d\s])[^@\n]*)?@")
_LOGIN_WITHOUT_SCHEME = re.compile(r"""(?<![^\s'"=])[\w.-]+:[^\s/\\]\S*@(?=\w)""")
_QUERY = re.compile(rf"""({_SLASHES}[^\s?]*\?)([^\s'"]+)""")
_SECRET_KEY = re.compile(r"(pass|pwd|token|secret|key|sig|auth|cred)\w*=", re.IGNORECASE)


def starred(text: str) -> str:
    """`text` without the login or the query of any address in it."""
    # Queries are found before a login is removed, since a "?" may lie in a password, or an "@" in a query.
    for _, query in _QUERY.findall(text):
        if "=" in query.partition("@")[0]:
            text = text.replace(f"?{query}", f"?{STARS}@" if "@" in query else f"?{STARS}")
    return _LOGIN_WITHOUT_SCHEME.sub(f"{STARS}@", _LOGIN.sub(rf"\1{STARS}@", text))


def holds_secret(text: str) -> bool:
    return bool(_LOGIN.search(text)) or any(_SECRET_KEY.search(query) for _, query in _QUERY.findall(text))
