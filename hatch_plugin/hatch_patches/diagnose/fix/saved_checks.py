"""Checks for patches that cannot have the code that failed as theirs.

A command needs the user's files, which an image may lack, and after --partial the code still fails.
"""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from hatch_patches.checks.postmortem import Raised
from hatch_patches.checks.trace import Trace, trace_import
from hatch_patches.diagnose.fix.faults import frames_of, owner_of_file
from hatch_patches.diagnose.fix.remedy import Remedy
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.drafts.draft import Draft
from hatch_patches.drafts.writing import Table
from hatch_patches.model.patch import Check
from hatch_patches.model.problems import Problem
from hatch_patches.syntax.source import module_name
from hatch_patches.targets.distribution import Distribution

_SOURCE_CHECK = """\
# No import alone shows the fault, and a check must not repeat the calls of your code.
from importlib.metadata import distribution
source = distribution({name!r}).locate_file({path!r}).read_bytes()
assert {line!r} {operator} source
"""


def with_own_checks(sandbox: FixSandbox, mended: Sequence[tuple[Raised, Remedy]]) -> list[Draft]:
    """The drafts, each with checks that pass, and that fail if that draft is left out."""
    drafts = []
    for distribution, layer in sandbox.layers.items():
        own = [pair for pair in mended if pair[1].site.distribution is distribution]
        if not own:
            continue
        others = [
            remedy for remedy in sandbox.remedies if remedy.site.distribution is not distribution
        ]
        without = sandbox.with_remedies(others, [distribution])
        assert not isinstance(without, Problem)
        proofs: dict[str, bool] = {}
        checks: list[Table] = []
        for raised, remedy in own:
            for module in _modules_at_fault(sandbox, raised, remedy):
                if module not in proofs:
                    proofs[module] = _import_proves(sandbox, without, module)
                if proofs[module]:
                    checks.append({"import": module})
                    break
            else:
                checks += _source_check(sandbox, without, distribution, remedy)
            checks += remedy.checks
        distinct = [check for at, check in enumerate(checks) if check not in checks[:at]]
        drafts += [draft._replace(checks=distinct) for draft in layer.drafts]
    return drafts


def _modules_at_fault(sandbox: FixSandbox, raised: Raised, remedy: Remedy) -> Iterator[str]:
    """The installed modules that were being imported, the innermost first; then the edited one."""
    for frame in frames_of(sandbox, raised):
        if frame.function == "<module>" and (owner := owner_of_file(sandbox, frame.file)):
            yield module_name(owner[1])
    yield module_name(remedy.site.path)


def _import_proves(sandbox: FixSandbox, without: FixSandbox, module: str) -> bool:
    if module.endswith(".__main__") or not _import(without, module).failure:
        return False
    trace = _import(sandbox, module)
    tops = {name.partition(".")[0] for name in {*trace.loaded} - {*trace.preloaded}}
    return not trace.failure and not any(_is_the_users(sandbox, top) for top in tops)


def _import(sandbox: FixSandbox, module: str) -> Trace:
    with sandbox.overlaid() as interpreter, tempfile.TemporaryDirectory() as empty:
        return trace_import(interpreter, module, Check().timeout, follow=False, cwd=empty)


def _is_the_users(sandbox: FixSandbox, top: str) -> bool:
    """Whether a module is found through PYTHONPATH or an editable install."""
    found = sandbox.modules.locate(top)
    if not (found and found.file) or sandbox.is_stdlib(top):
        return False
    return not owner_of_file(sandbox, os.fspath(found.file))


def _source_check(
    sandbox: FixSandbox, without: FixSandbox, distribution: Distribution, remedy: Remedy
) -> list[Table]:
    """That the file has a line which only the patch gives it, or lacks one that it takes away."""
    for path in dict.fromkeys([remedy.site.path, *(edit["files"] for edit in remedy.edits)]):
        old, new = (box.package(distribution).read(path) or b"" for box in (without, sandbox))
        before, after = ([line.strip() for line in data.splitlines()] for data in (old, new))
        changes = SequenceMatcher(None, before, after).get_opcodes()
        changes.sort(key=lambda change: abs(change[1] + 1 - remedy.site.line))
        for _, start, end, new_start, new_end in changes:
            found = [(line, "in") for line in after[new_start:new_end] if line not in old]
            found += [(line, "not in") for line in before[start:end] if line not in new]
            for line, operator in found:
                words = {"name": distribution.name, "path": path, "line": line}
                return [{"run": _SOURCE_CHECK.format(**words, operator=operator)}]
    return []
