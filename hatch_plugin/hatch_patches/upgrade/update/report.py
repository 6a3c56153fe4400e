"""An update's decisions in words and as JSON."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from typing import Any, NamedTuple

from hatch_patches.model.places import Annotation, Place
from hatch_patches.model.state import State
from hatch_patches.upgrade.update.deciding import CHANGING, Action, Decision


class Entry(NamedTuple):
    """A decision as the report shows it."""

    decision: Decision
    is_written: bool
    options: Sequence[str]
    """Those that lead `patches edit` to the same patches, environment and lock."""

    @property
    def ok(self) -> bool:
        return self.decision.action is Action.NONE or self.is_written

    @property
    def code(self) -> str | None:
        return None if self.ok else self.decision.result.code or "update-needed"

    @property
    def command(self) -> str | None:
        """The command that starts to resolve a `rewrite`."""
        if self.decision.action is not Action.REWRITE:
            return None
        result = self.decision.result
        patch_id = self.decision.waits_for or result.id
        words = ["patches", "edit", result.package, "--patch", patch_id, *self.options]
        if (target := self.decision.target) and ("--lock" in words or not target.installed):
            words += ["--release", target.version]
        return shlex.join(words)

    @property
    def message(self) -> str:
        decision, result = self.decision, self.decision.result
        patch = result.definition
        if decision.action is Action.NONE:
            return result.note
        if decision.action not in CHANGING:
            lines = [result.note, *result.problem_lines]
            if (
                self.command
                and patch.checks
                and not (decision.target and decision.target.installed)
            ):
                lines += ["hint: with this release installed, its checks may show that it can go"]
            lines += [f"reason: {' '.join(patch.reason.split())}", f"patch file: {patch.file}"]
            lines += [f"next: {self.command}" if self.command else ""]
            return "\n".join(filter(None, lines))

        verb = "is now" if self.is_written else "would be"
        if decision.action is Action.RETIRE:
            lines = [f"{result.note}; `fixed-in` {verb} {' or '.join(patch.gate.fixed_in)}"]
            is_open = patch.gate.fixed_in[-1].count(",") == 0 and ">=" in patch.gate.fixed_in[-1]
            users = f"before {result.version}" if is_open else "outside `fixed-in`"
            lines.append(
                f"delete {patch.file} once nothing uses a release of {result.package} {users}"
            )
        else:
            lines = [f"{result.note}; `versions` {verb} {' or '.join(patch.gate.versions)}"]
        if decision.checks == "passed":
            lines.append("its checks pass")
        elif decision.checks == "not-run":
            lines.append("its checks were not run, as no environment with this release was given")
        return "\n".join(lines)

    @property
    def warnings(self) -> list[str]:
        decision, result = self.decision, self.decision.result
        texts = []
        if decision.action is Action.RETIRE and result.definition.required:
            texts.append("`required = true` fails a skipped patch: delete that key, or the patch")
        if decision.action is Action.NONE and result.state is State.MISSING:
            texts.append(f"{result.note}; if it is gone for good, delete {result.definition.file}")
        notes = result.warning_lines if decision.action in CHANGING else []
        return [*(f"{result.id}: {text}" for text in texts), *notes]

    @property
    def annotation(self) -> Annotation:
        """On the edit or check that stops the patch, or else on its gate."""
        result = self.decision.result
        assert result.definition.file
        places = (problem.place for problem in result.problems if problem.place.table)
        place = next(places, Place(key="versions"))
        return Annotation(result.definition.file, place, str(self), is_error=not self.ok)

    def as_json(self) -> dict[str, Any]:
        decision = self.decision
        return {
            **decision.result.as_json(),
            **({"code": self.code} if self.code else {}),
            "message": self.message,
            "ok": self.ok,
            "action": decision.action,
            "file": str(decision.result.definition.file),
            "written": self.is_written,
            "checks": decision.checks,
            "next": self.command,
        }

    def __str__(self) -> str:
        result = self.decision.result
        package = f"{result.package} {result.version or ''}".strip()
        head = f"{self.decision.action or 'unknown':<8} {result.id} ({package})"
        lines = self.message.splitlines()
        if not result.problems:
            head += f": {lines.pop(0)}"
        return "\n".join([head, *(f"    {line}" for line in lines)])
