"""What stands in the way of one patch. A run collects all its problems before it decides."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hatch_patches.model.places import Place
from hatch_patches.model.state import State


class Problem(NamedTuple):
    """Why one patch is not in effect. The English is for people; programs go by `code`."""

    state: State
    message: str
    hint: str
    path: str | None = None
    line: int | None = None
    detail: str = ""
    """Lines to show under the message: the nearest match, a traceback, an import chain."""
    code: str = "cannot-run"
    """The kind of problem. Users' scripts read it: docs/problems.md is the contract."""
    remedy: Mapping[str, object] = {}
    """The keys to set on the edit that would settle the problem; for a doubt, `accept`."""
    about: str = ""
    """For a doubt, what it is about: a name, a module or a path."""
    edit: str = ""
    """Which of the patch's edits has the problem, such as `edit 2, add-import`."""
    check: int = 0
    """Which of its checks has, from 1."""

    def __hash__(self) -> int:
        return hash((self.message, self.path, self.line, self.edit))  # `remedy` has no hash.

    @property
    def place(self) -> Place:
        """Where in the patch file to show it."""
        if self.check:
            return Place("check", self.check)
        if self.edit:
            number = re.match(r"edit (\d+)", self.edit)
            return Place("edit", int(number[1]) if number else 1)
        return Place(key="versions" if self.code in ("outdated", "near-miss") else "package")

    @property
    def is_warning(self) -> bool:
        """Whether it only informs, and stops nothing."""
        return self.state is State.PENDING

    @property
    def is_doubt(self) -> bool:
        """Whether the harm is not certain, so that the patch's author may accept it."""
        return bool(self.about)

    @property
    def acceptance(self) -> str:
        """The item of `accept` that settles this doubt."""
        return f"{self.code} {self.about}"

    @property
    def identity(self) -> object:
        """What stays the same when the code around the problem moves."""
        said = self.about or ("" if self.state is State.DRIFTED else self.message)
        return self.code, self.path, said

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


def gravest(problems: Iterable[Problem]) -> State:
    """The state of a patch that has these problems with its files."""
    order = (State.MODIFIED, State.DRIFTED, State.REFUSED, State.STALE)
    return min((problem.state for problem in problems), key=order.index)


def refused(code: str, path: str, message: str, hint: str, detail: str = "") -> Problem:
    return Problem(State.REFUSED, message, hint, path, detail=detail, code=code)


def doubt(
    code: str, about: str, path: str | None, line: int | None, message: str, hint: str
) -> Problem:
    """What may make the patched code behave otherwise than meant. It stops the run until accepted.

    Users store `about`, so it must be the same in every release of the package: never a line.
    """
    about = " ".join(about.split())
    remedy = {"accept": [f"{code} {about}"]}
    return Problem(State.REFUSED, message, hint, path, line, code=code, remedy=remedy, about=about)


def accept_line(items: Iterable[str]) -> str:
    """The line of a patch file that accepts these items."""
    return f"accept = {json.dumps(list(dict.fromkeys(items)), ensure_ascii=False)}"


def warning(code: str, path: str, line: int | None, message: str, hint: str) -> Problem:
    """Information that a user can ignore and still get the right result."""
    return Problem(State.PENDING, message, hint, path, line, code=code)


class Refusal(Exception):
    """Stops work on one file from deep inside a helper. Planning turns it back into a value."""

    def __init__(
        self, message: str, hint: str, path: str, line: int | None = None, *, code: str
    ) -> None:
        super().__init__(message)
        self.problem = Problem(State.REFUSED, message, hint, path, line, code=code)
