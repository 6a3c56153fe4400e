"""Makes one patch of the remedies for one distribution."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import Any

from packaging.specifiers import Specifier
from packaging.version import Version

from hatch_patches.diagnose.fix.remedy import Remedy, Trigger
from hatch_patches.drafts.draft import Draft, unused_id
from hatch_patches.drafts.writing import Table
from hatch_patches.model.patch import Check
from hatch_patches.targets.files import Files


def draft_of(
    files: Files,
    remedies: Sequence[Remedy],
    check: Check | None,
    taken: Collection[str],
    after: str,
) -> Draft:
    """`taken` are ids in use. Patches apply in id order, and this one must follow `after`."""
    slug = "-".join(re.findall(r"[^\W_]+", remedies[0].name.lower()))
    wanted = f"{files.name}/{slug}"
    patch_id = unused_id(wanted if wanted >= after else f"{after}-then-{slug}", taken)
    changes = dict.fromkeys(change for remedy in remedies for change in remedy.changes)
    edits = _new_modules(remedies) + [edit for r in remedies for edit in _merged(r.edits)]
    checks = [_check_table(check)] if check else []
    checks += [table for remedy in remedies for table in remedy.checks]
    gates = _gates([[t for t in remedy.triggers if t.name != files.name] for remedy in remedies])
    return Draft(files, patch_id, "\n".join(changes), edits, checks, gates)


def _check_table(check: Check) -> Table:
    table = {"import": check.module} if check.module else {"run": check.code}
    return table | ({"timeout": check.timeout} if check.timeout > Check().timeout else {})


def _gates(triggers: Sequence[Sequence[Trigger]]) -> Table:
    """`triggers` are those of each remedy."""
    bound = _widest(triggers)
    names = sorted({trigger.name for group in triggers for trigger in group} - {""})
    gates: dict[str, Any] = {}
    if names:
        requirements = [name + bound.specifier if name == bound.name else name for name in names]
        gates["when"] = _one_or_list(requirements)
    if bound.specifier and not bound.name:
        python = Specifier(bound.specifier)
        gates["environment"] = f"python_version {python.operator} '{python.version}'"
    return gates


def _widest(triggers: Sequence[Sequence[Trigger]]) -> Trigger:
    """The bound within which any of the breaks occurs. A patch must not be taken out while one of
    them may, so there is none unless each has one, on the same side of the same provider."""
    bounded = [trigger for group in triggers for trigger in group if trigger.specifier]
    sides = {(trigger.name, trigger.specifier[0]) for trigger in bounded}
    if len(sides) != 1:
        return Trigger("")
    ((name, side),) = sides
    for group in triggers:
        specifiers = [trigger.specifier for trigger in group if trigger.name == name]
        if not specifiers or not all(specifiers):
            return Trigger("")
    choose = min if side == ">" else max
    return choose(bounded, key=lambda trigger: Version(Specifier(trigger.specifier).version))


def _new_modules(remedies: Sequence[Remedy]) -> list[Table]:
    modules: dict[str, str] = {}
    for path, code in dict.fromkeys(part for remedy in remedies for part in remedy.copies):
        before = modules.get(path, "")
        is_apart = before and ("\n" in code or before.splitlines()[-1].startswith(" "))
        modules[path] = before + ("\n\n" if is_apart else "") + f"{code}\n"
    return [{"op": "write-file", "path": path, "content": text} for path, text in modules.items()]


def _one_or_list(items: Sequence[str]) -> str | Sequence[str]:
    return items[0] if len(items) == 1 else items


def _merged(edits: Sequence[Table]) -> list[Table]:
    """One edit for those that differ only in their file, or in the names that they move."""
    groups: list[tuple[object, list[Table]]] = []
    last_group: dict[str, int] = {}
    for edit in edits:
        key = _route(edit) or {name: edit[name] for name in edit if name not in ("files", "count")}
        # One pattern may be a part of another, so a file's patterns keep their order.
        earliest = last_group.get(edit["files"], 0) if "find" in edit else 0
        same = (index for index in range(earliest, len(groups)) if groups[index][0] == key)
        index = next(same, len(groups))
        if index == len(groups):
            groups.append((key, []))
        groups[index][1].append(edit)
        last_group[edit["files"]] = max(index, last_group.get(edit["files"], 0))
    return [_joined(group) for _, group in groups]


def _route(edit: Table) -> tuple[str, str] | None:
    """The old and the new module, if an edit only takes one name from another module."""
    if edit["op"] == "replace-import" and "names" in edit:
        pattern = rf"from ([\w.]+) import {re.escape(edit['names'])}"
        if match := re.fullmatch(pattern, edit["with"]):
            return edit["module"], match[1]
    return None


def _joined(edits: Sequence[Table]) -> Table:
    counts = {edit["files"]: edit.get("count", 1) for edit in edits}
    joined = {name: value for name, value in edits[0].items() if name != "count"}
    joined["files"] = _one_or_list(sorted(counts))
    if route := _route(edits[0]):
        names = sorted({edit["names"] for edit in edits})
        joined["names"] = _one_or_list(names)
        joined["with"] = f"from {route[1]} import {', '.join(names)}"
    count = "+" if "+" in counts.values() else sum(counts.values())
    return joined if count == 1 else {**joined, "count": count}
