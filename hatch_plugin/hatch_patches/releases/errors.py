"""Why a release cannot be had."""


class Unavailable(Exception):
    """A release, or a file of it that would do, is not there."""

    def __init__(self, message: str, hint: str = "", *, code: str = "unavailable") -> None:
        super().__init__(f"{message}\nhint: {hint}" if hint else message)
        self.message = message
        self.hint = hint
        self.code = code


class Unreachable(Unavailable):
    """An index failed, or gave the wrong file. Nothing may be tried in its place."""
