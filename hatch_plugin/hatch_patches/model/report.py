"""What a run found and did: for a program, as JSON, and for the reader of a build log."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem, accept_line
from hatch_patches.model.state import State

REVERTED, NOT_APPLIED = "reverted", "not applied"
_WORDS = (REVERTED, NOT_APPLIED, *State)


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"


def first_few(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")


class Error(NamedTuple):
    """What is wrong beyond any one patch."""

    code: str
    message: str


class Result(NamedTuple):
    """`id`, `package`, `version`, `state`, `files`, `message`, `code` and `ok` are public."""

    definition: Patch
    package: str
    version: str | None
    state: State
    files: tuple[str, ...] = ()
    note: str = ""
    problems: tuple[Problem, ...] = ()
    ok: bool = True
    """Whether this patch lets the command succeed."""
    warnings: tuple[Problem, ...] = ()
    accepted: tuple[Problem, ...] = ()
    """The doubts that planning it raised, and that its `accept` settles."""

    @property
    def id(self) -> str:
        return self.definition.id

    def noting(self, notes: Sequence[Problem]) -> "Result":
        """The result with these warnings and accepted doubts."""
        warnings = tuple(note for note in notes if note.is_warning)
        return self._replace(warnings=warnings, accepted=tuple(n for n in notes if n.is_doubt))

    def stopped_by(self, problems: Sequence[Problem]) -> "Result":
        """The result with just these problems, in the state of the first."""
        return self._replace(state=problems[0].state, problems=tuple(problems), ok=False)

    @property
    def word(self) -> str:
        """Its state, for people. What has just been taken out is not called pending."""
        return self.note if self.note in (REVERTED, NOT_APPLIED) else self.state

    @property
    def rests_on_edited_files(self) -> bool:
        return any(doubt.code == "edited-in-place" for doubt in self.accepted)

    @property
    def is_in_effect(self) -> bool:
        """Whether the files hold the patch's result, whoever has put it there."""
        if self.state is State.SKIPPED:
            return self.rests_on_edited_files
        return self.state in (State.APPLIED, State.FIXED)

    @property
    def code(self) -> str | None:
        """The code of the problem that gives the patch its state; None if it has no problem."""
        deciding = [problem for problem in self.problems if problem.state is self.state]
        return next((problem.code for problem in deciding or self.problems), None)

    @property
    def problem_lines(self) -> list[str]:
        """Its problems, and how to accept those that are doubts."""
        lines = list(map(str, self.problems))
        if doubts := [problem.acceptance for problem in self.problems if problem.is_doubt]:
            line = accept_line([*self.definition.accept, *doubts])
            lines += [f"hint: if that does no harm, write above the first [[edit]]: {line}"]
        return lines

    @property
    def message(self) -> str:
        if not self.problems:
            return self.note
        patch = self.definition
        installed = f"{self.package} {self.version}" if self.version else "nothing"
        lines = [self.note, *self.problem_lines, f"reason: {' '.join(patch.reason.split())}"]
        lines += [f"upstream: {patch.upstream}" if patch.upstream else ""]
        lines += [f"installed: {installed}"]
        if patch.file:  # One that only the ledger knows has no gate.
            lines += [f"gate: {patch.gate}", f"patch file: {patch.file}"]
        return "\n".join(filter(None, lines))

    @property
    def warning_lines(self) -> list[str]:
        return [f"{self.id}: {warning}" for warning in self.warnings]

    def as_json(self) -> dict[str, Any]:
        entry = {
            "id": self.id,
            "package": self.package,
            "version": self.version,
            "state": self.state,
            "files": self.files,
            "message": self.message,
            "ok": self.ok,
        }
        return entry | problems_as_json(self)

    def __str__(self) -> str:
        package = f"{self.package} {self.version or ''}".strip()
        head = f"{self.word:<8} {self.id} ({package})"
        if not self.problems:
            return f"{head}: {self.note}" if self.note not in ("", self.word) else head
        return "\n".join([head, *(f"    {line}" for line in self.message.splitlines())])


def problems_as_json(result: Result) -> dict[str, Any]:
    """The fields that a patch's JSON entry has only if the patch has problems."""
    problems = [
        {
            "code": problem.code,
            "path": problem.path,
            "line": problem.line,
            "message": problem.message,
            "hint": problem.hint,
            "remedy": dict(problem.remedy),
        }
        for problem in result.problems
    ]
    return {"code": result.code, "problems": problems} if problems else {}


class Report(NamedTuple):
    environment: str
    patches: tuple[Result, ...]
    warnings: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()
    """What is wrong beyond any one patch."""
    summary: str = ""
    """What was written, if the command writes."""
    diff: bytes = b""
    error_code: str | None = None
    """The code of the first of `errors`."""

    @property
    def ok(self) -> bool:
        return not self.errors and all(result.ok for result in self.patches)

    @property
    def code(self) -> str | None:
        """The code of what made the run fail; None if it did not."""
        if self.errors:
            return self.error_code
        return next((result.code for result in self.patches if not result.ok), None)

    @property
    def closing(self) -> str:
        """The last line: how many patches are in each state, and what was written."""
        counts = Counter(result.word for result in self.patches)
        tally = ", ".join(f"{counts[word]} {word}" for word in _WORDS if counts[word])
        line = "; ".join(filter(None, [tally or "no patches", self.summary]))
        return line if self.ok else f"error: {line}"

    def __str__(self) -> str:
        """The worst news comes last, where the reader of a build log looks first."""
        lines = [f"environment: {self.environment}"]
        lines += map(str, sorted(self.patches, key=lambda result: not result.ok))
        lines += [f"warning: {warning}" for warning in self.warnings]
        lines += [f"error: {error}" for error in self.errors]
        return "\n".join([*lines, self.closing])
