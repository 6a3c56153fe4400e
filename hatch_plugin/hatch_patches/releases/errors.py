"""Why a release cannot be had."""


class Unavailable(Exception):
    """A release, or the file of it that is needed, cannot be had or is not the right one."""

    def __init__(self, message: str, hint: str = "", *, code: str = "unavailable") -> None:
        super().__init__(f"{message}\nhint: {hint}" if hint else message)
        self.message = message
        self.hint = hint
        self.code = code


class Unreachable(Unavailable):
    """An index did not answer, so what it has is not known."""
