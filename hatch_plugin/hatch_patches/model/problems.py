"""States, and the two ways in which something can be wrong: a problem and an error."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum


class State(str, Enum):
    """How one patch stands in one environment."""

    APPLIED = "applied"
    PENDING = "pending"
    STALE = "stale"
    SKIPPED = "skipped"
    FIXED = "fixed"
    MISSING = "missing"
    DRIFTED = "drifted"
    REFUSED = "refused"
    MODIFIED = "modified"
    FAILED = "failed"
    ORPHANED = "orphaned"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True)
class Problem:
    """Why one patch is not in effect. The English is for people; programs go by `code`."""

    state: State
    message: str
    hint: str
    path: str | None = None
    line: int | None = None
    detail: str = ""
    """Lines to show under the message: the nearest match, a traceback, an import chain."""
    _: KW_ONLY
    code: str = ""
    """The kind of problem. Users' scripts read it: docs/problems.md is the contract."""
    remedy: Mapping[str, object] = field(default_factory=dict, hash=False)
    """The keys to set on the edit that would settle the problem, if any would."""

    @property
    def headline(self) -> str:
        """The message, after its file and line."""
        place = ":".join(str(part) for part in (self.path, self.line) if part)
        return f"{place}: {self.message}" if place else self.message

    def __str__(self) -> str:
        lines = [self.headline]
        lines += [f"  {line}" for line in self.detail.splitlines()]
        return "\n".join([*lines, f"hint: {self.hint}"])


class Refusal(Exception):
    """Stops work on one file from deep inside a helper. Planning turns it back into a value."""

    def __init__(
        self, message: str, hint: str, path: str, line: int | None = None, *, code: str = ""
    ) -> None:
        super().__init__(message)
        self.problem = Problem(State.REFUSED, message, hint, path, line, code=code)


class PatchesError(Exception):
    """The run cannot go on: bad usage, a bad patch file, or an unusable environment."""

    def __init__(self, message: str, hint: str = "", *, exit_code: int = 2) -> None:
        super().__init__(f"{message}\nhint: {hint}" if hint else message)
        self.message = message
        self.hint = hint
        self.exit_code = exit_code


def closest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is most likely a slip for."""
    import difflib

    return next(iter(difflib.get_close_matches(word, sorted(known), n=1)), None)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A hint for an unknown word: the closest known one, or else all of them."""
    words = sorted(known)
    close = closest(word, words)
    return f"did you mean `{close}`?" if close else f"choose from: {', '.join(words)}"
