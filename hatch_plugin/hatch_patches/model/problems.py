"""What stands in the way of one patch. A run collects all its problems before it decides."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field

from hatch_patches.model.places import Place
from hatch_patches.model.state import State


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
    code: str
    """The kind of problem. Users' scripts read it: docs/problems.md is the contract."""
    remedy: Mapping[str, object] = field(default_factory=dict, hash=False)
    """The keys to set on the edit that would settle the problem, if any would."""
    edit: str = ""
    """Which of the patch's edits has the problem, such as `edit 2, add-import`."""
    check: int = 0
    """Which of its checks has, from 1."""

    @property
    def place(self) -> Place:
        """Where in the patch file to show it."""
        if self.check:
            return Place("check", self.check)
        if self.edit:
            number = re.match(r"edit (\d+)", self.edit)
            return Place("edit", int(number[1]) if number else 1)
        return Place(key="versions" if self.code == "outdated" else "package")

    @property
    def is_warning(self) -> bool:
        """Whether the patch is to be applied all the same."""
        return self.state is State.PENDING

    @property
    def headline(self) -> str:
        """The message, between its file and line and its edit."""
        place = ":".join(str(part) for part in (self.path, self.line) if part)
        message = f"{self.message} ({self.edit})" if self.edit else self.message
        return f"{place}: {message}" if place else message

    def __str__(self) -> str:
        lines = [self.headline]
        lines += [f"  {line}" for line in self.detail.splitlines()]
        return "\n".join([*lines, f"hint: {self.hint}"])


def refused(code: str, path: str, message: str, hint: str, detail: str = "") -> Problem:
    return Problem(State.REFUSED, message, hint, path, detail=detail, code=code)


def warning(code: str, path: str, line: int | None, message: str, hint: str) -> Problem:
    """A doubt about an edit that is not certain to be wrong. `hint` says how to settle it."""
    return Problem(State.PENDING, message, hint, path, line, code=code)


class Refusal(Exception):
    """Stops work on one file from deep inside a helper. Planning turns it back into a value."""

    def __init__(
        self, message: str, hint: str, path: str, line: int | None = None, *, code: str
    ) -> None:
        super().__init__(message)
        self.problem = Problem(State.REFUSED, message, hint, path, line, code=code)
