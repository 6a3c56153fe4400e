"""What the remedies answer: edits to try, or the reason to give up."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hatch_patches.drafts.writing import Table
from hatch_patches.targets.distribution import Distribution


class Site(NamedTuple):
    """A line of a distribution, in the text as the remedies so far have left it."""

    distribution: Distribution
    path: str
    line: int


class Trigger(NamedTuple):
    """What a patch is gated on, beside its own package."""

    name: str
    """A distribution, or empty for Python."""
    specifier: str = ""
    """The versions that are proved to need the patch, such as `>=4.0`; empty if none are."""


class Left(NamedTuple):
    """What is not mended."""

    warning: str = ""
    functions: Sequence[str] = ()
    """Those that fail when they are called, and the modules that fail when they are imported."""


class Remedy(NamedTuple):
    site: Site
    """The line that failed."""
    name: str
    """What it is about, for the patch's id."""
    changes: Sequence[str]
    """A sentence for each thing that has changed, for the patch's reason."""
    edits: Sequence[Table]
    """Each for one file."""
    triggers: Sequence[Trigger] = ()
    evidence: Sequence[str] = ()
    """How the changes are known."""
    checks: Sequence[Table] = ()
    left: Mapping[str, Left] = {}
    """By missing name: a later remedy's entry takes the place of an earlier one's."""
    copies: Sequence[tuple[str, str]] = ()
    """The statements of the modules that it adds, each with its module's path."""
    is_last_resort: bool = False
    advice: Declined | None = None
    """What to say instead, if the code does not pass in the end."""


class Declined(Exception):
    """No patch should be written for a failure."""

    def __init__(self, code: str, message: str, hint: str, candidates: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.code, self.message, self.hint, self.candidates = code, message, hint, candidates


class Unfit(Exception):
    """A replacement does not suit one use, or no edit can single that use out."""
