"""The name check, which every change to a Python file passes, whichever op made it.

comparison     Which names does the change touch?
unbound        Does a read find nothing? `submodules` asks the same of `a.b`.
meanings       Does it find something else? `namesakes` knows `datetime` from `datetime.datetime`.
placeholders   Does it find a `None` that it cannot use?
users          Do other files need a name that is gone?
new_imports    Does a new import fail, or a removed one leave a registry empty?
other_modules  Does it newly take a name from a module that lacks it?
functions      Does a function newly call itself, or give its callers something else?
callers        Does a call fit its function, and a class have its attribute? `suspects` says which.

The rules are imported on first use, as many patches change no Python file.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from hatch_patches.model.change import Change
from hatch_patches.model.problems import Problem, Refusal, doubt
from hatch_patches.plan.workspace import Workspace
from hatch_patches.syntax.source import Source, module_name

if TYPE_CHECKING:
    from hatch_patches.plan.names.check import NameFindings


class _File:
    label = ""
    """The last edit that changed it."""
    findings: NameFindings | None = None
    """Set while the file has had one change, in which nothing was amiss."""
    users_are_known = True


class NameCheck:
    """Follows one patch's changes, and judges them after the last: one edit may mend another."""

    def __init__(self, before: Workspace) -> None:
        self._before = before
        self._files: dict[str, _File] = {}

    def note(
        self,
        change: Change,
        old: Source | None,
        workspace: Workspace,
        label: str,
        *,
        users_are_known: bool = False,
    ) -> None:
        """Takes note of a change that has just been made, to the file that was `old`.

        A first change is looked at now, while its op's tree is at hand, so that none is kept.
        """
        if not change.path.endswith(".py"):
            return
        from hatch_patches.plan.names.check import quick_findings

        is_first = change.path not in self._files
        file = self._files.setdefault(change.path, _File())
        file.label, file.findings = label, None
        file.users_are_known &= users_are_known
        if is_first and old:
            with suppress(Refusal, RecursionError):
                flags = workspace.flags_trusted
                found = quick_findings(old, change.splices, workspace)
                # A later edit, in any file, may change a flag, and bring dead code to life.
                file.findings = found if workspace.flags_trusted == flags else None

    def problems(self, workspace: Workspace) -> list[Problem]:
        """The refusals and doubts for the files as the whole patch has left them."""
        problems: dict[object, Problem] = {}
        for path, file in self._files.items():
            for problem in self._as_far_as_can_be(path, file, workspace):
                key = problem.path, problem.code, problem.about or problem.message
                problems.setdefault(key, problem._replace(edit=file.label))
        return list(problems.values())

    def _as_far_as_can_be(self, path: str, file: _File, workspace: Workspace) -> Iterator[Problem]:
        try:
            yield from self._problems(path, file, workspace)
        except Refusal:
            pass  # A file that did not parse before has nothing to be compared with.
        except RecursionError:
            message = "the code is nested too deeply to tell whether its names are still bound"
            hint = "make sure with a `[[check]]` that the changed code runs"
            yield doubt("unchecked-names", module_name(path), path, 1, message, hint)

    def _problems(self, path: str, file: _File, workspace: Workspace) -> Iterator[Problem]:
        from hatch_patches.plan.names.check import findings
        from hatch_patches.plan.names.comparison import Comparison
        from hatch_patches.plan.names.placeholders import placeholders_elsewhere
        from hatch_patches.plan.names.users import left_users

        # Sources of its own, whose trees go when this file is done.
        after, found = Source(path, workspace.read(path) or b""), file.findings
        if found is None:
            before = Source(path, self._before.read(path) or b"")
            found = findings(Comparison(before, after, workspace))
        yield from found.problems
        yield from placeholders_elsewhere(after, found.placeholders, workspace)
        if any(found.suspects):
            from hatch_patches.plan.names.callers import unfit_uses  # Slow to import.

            yield from unfit_uses(after, found.suspects, workspace, self._before)
        if (found.lost or found.unlisted) and not file.users_are_known:
            yield from left_users(after, found.lost, found.unlisted, workspace)
