"""Keep passwords and tokens out of whatever is printed or stored."""

import os
import re
from urllib.parse import quote, unquote

STARS = "***"
SQLITE = "sqlite:///"  # the address of a file, which holds no secret
SECRET_VARIABLE = re.compile(r"(MLFLOW|DATABRICKS|AWS|AZURE|PG)\w*(TOKEN|PASSWORD|SECRET|_KEY|CONNECTION_STRING)")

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


def scrubbed(text: str, uri: str | None = None) -> str:
    """What a library said, with the secrets of the tracking address and of the environment starred out."""
    uri = uri or os.environ.get("MLFLOW_TRACKING_URI", "")
    secrets = [] if uri.startswith(SQLITE) else _secrets_in(uri)
    for name, value in os.environ.items():
        if SECRET_VARIABLE.fullmatch(name):
            secrets += value.split()
    forms = {form for secret in secrets for form in (secret, quote(secret), unquote(secret), repr(secret)[1:-1])}
    text = re.sub(r"\b(Bearer|Basic) [\w+/=.~-]{8,}", rf"\1 {STARS}", starred(text))  # a server may echo the header
    for secret in sorted(filter(None, forms), key=len, reverse=True):
        text = text.replace(secret, STARS)
    return text


def _secrets_in(uri: str) -> list[str]:
    user, _, password = uri.split("://", 1)[-1].rpartition("@")[0].partition(":")
    query = uri.partition("?")[2]
    # A library that splits the address in the wrong place quotes only a piece of the secret.
    pieces = re.split(r"[/?#@:&\s]", "&".join([password, *re.findall(r"=([^&]+)", query)]))
    return [password or user, query, *(piece for piece in pieces if len(piece) > 2)]
