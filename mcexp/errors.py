"""The one error that users are meant to see."""

from mcexp.secrecy import starred


class McexpError(ValueError):
    """Bad input. The message is one line that names the cause and the mend; commands print only that."""

    def __init__(self, message: object) -> None:
        super().__init__(starred(str(message)))  # it quotes the input, which may be an address with a password
