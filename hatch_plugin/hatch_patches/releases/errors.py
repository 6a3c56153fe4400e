"""Why a release cannot be had."""

from collections.abc import Iterator
from contextlib import contextmanager

from hatch_patches.model.errors import PatchesError


class Unavailable(PatchesError):
    """A release, or a file of it that would do, is not there."""

    def __init__(self, message: str, hint: str = "", *, code: str = "unavailable") -> None:
        super().__init__(message, hint, exit_code=1, code=code)


class Unreachable(Unavailable):
    """An index failed, or gave the wrong file. Nothing may be tried in its place."""


@contextmanager
def noting_absence(causes: list[Unavailable]) -> Iterator[None]:
    """Goes on past what is not there, and adds it to `causes`; never past a failing index."""
    try:
        yield
    except Unreachable:
        raise
    except Unavailable as error:
        causes.append(error)
