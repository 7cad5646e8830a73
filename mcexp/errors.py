"""The one error that users are meant to see."""


class McexpError(ValueError):
    """Bad input. The message is one line that names the cause and the mend; commands print only that."""
