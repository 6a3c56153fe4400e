"""What a run found and did: for a program, as JSON, and for the reader of a build log."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem
from hatch_patches.model.state import State


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


class Result(NamedTuple):
    """One patch. `id`, `package`, `version`, `state`, `files`, `message` and `ok` are public."""

    definition: Patch
    package: str
    version: str | None
    state: State
    files: tuple[str, ...] = ()
    note: str = ""
    problems: tuple[Problem, ...] = ()
    ok: bool = True
    """Whether this patch lets the command succeed."""

    @property
    def id(self) -> str:
        return self.definition.id

    @property
    def message(self) -> str:
        if not self.problems:
            return self.note
        patch = self.definition
        installed = f"{self.package} {self.version}" if self.version else "nothing"
        lines = [self.note, *map(str, self.problems), f"reason: {' '.join(patch.reason.split())}"]
        lines += [f"upstream: {patch.upstream}" if patch.upstream else ""]
        lines += [f"installed: {installed}"]
        if patch.file:  # One that only the ledger knows has no gate.
            lines += [f"gate: {patch.gate}", f"patch file: {patch.file}"]
        return "\n".join(filter(None, lines))

    def __str__(self) -> str:
        package = f"{self.package} {self.version or ''}".strip()
        head = f"{self.state:<8} {self.id} ({package})"
        if not self.problems:
            return f"{head}: {self.note}" if self.note else head
        return "\n".join([head, *(f"    {line}" for line in self.message.splitlines())])


class Report(NamedTuple):
    environment: str
    patches: tuple[Result, ...]
    warnings: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()
    """What is wrong beyond any one patch."""
    summary: str = ""
    """What was written, if the command writes."""
    diff: bytes = b""

    @property
    def ok(self) -> bool:
        return not self.errors and all(result.ok for result in self.patches)

    def as_json(self) -> dict[str, Any]:
        keys = ("id", "package", "version", "state", "files", "message", "ok")
        return {
            "ok": self.ok,
            "environment": self.environment,
            "patches": [{key: getattr(result, key) for key in keys} for result in self.patches],
            "warnings": self.warnings,
            "errors": self.errors,
        }

    def blocks(self) -> Iterator[tuple[str, bool]]:
        """The text, piece by piece, each with whether it is bad news. The worst comes last."""
        yield f"environment: {self.environment}", False
        for result in sorted(self.patches, key=lambda result: not result.ok):
            yield str(result), not result.ok
        for warning in self.warnings:
            yield f"warning: {warning}", True
        for error in self.errors:
            yield f"error: {error}", True
        counts = Counter(result.state for result in self.patches)
        tally = ", ".join(f"{counts[state]} {state}" for state in State if counts[state])
        closing = "; ".join(filter(None, [tally or "no patches", self.summary]))
        yield closing if self.ok else f"error: {closing}", not self.ok

    def __str__(self) -> str:
        return "\n".join(text for text, _ in self.blocks())
