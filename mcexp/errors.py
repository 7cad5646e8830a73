"""The one error that users are meant to see."""

from mcexp.secrecy import holds_secret, starred


class McexpError(ValueError):
    """Bad input. The message is one line that names the cause and the mend; commands print only that."""

    def __init__(self, message: object) -> None:
        super().__init__(starred(str(message)))  # it quotes the input, which may be an address with a password


def refuse_secret(text: str) -> None:
    """For anything but the store's address, since it may end up in a run, on a page or in a file's name."""
    if holds_secret(text):
        raise McexpError(
            "an address with a password or token belongs in tracking.uri, --uri or MLFLOW_TRACKING_URI: "
            "anywhere else it would be printed or stored"
        )
