"""Makes one patch of the remedies for one distribution."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import Any

from packaging.version import InvalidVersion, Version

from hatch_patches.diagnose.fix.remedy import Remedy, Trigger
from hatch_patches.drafts.draft import Draft, unused_id
from hatch_patches.drafts.writing import Table
from hatch_patches.model.patch import Check
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.files import Files


def draft_of(
    environment: Environment,
    files: Files,
    remedies: Sequence[Remedy],
    check: Check,
    taken: Collection[str],
    after: str,
) -> Draft:
    """`taken` are ids in use. Patches apply in id order, and this one must follow `after`."""
    slug = "-".join(re.findall(r"[^\W_]+", remedies[0].name.lower()))
    wanted = f"{files.name}/{slug}"
    patch_id = unused_id(wanted if wanted >= after else f"{after}-then-{slug}", taken)
    changes = dict.fromkeys(change for remedy in remedies for change in remedy.changes)
    edits = [edit for remedy in remedies for edit in _merged(remedy.edits)]
    checks = [_check_table(check), *(table for remedy in remedies for table in remedy.checks)]
    triggers = [trigger for remedy in remedies for trigger in remedy.triggers]
    gates = _gates(environment, [trigger for trigger in triggers if trigger.name != files.name])
    return Draft(files, patch_id, "\n".join(changes), edits, checks, gates)


def _check_table(check: Check) -> Table:
    table = {"import": check.module} if check.module else {"run": check.code}
    return table | ({"timeout": check.timeout} if check.timeout > Check().timeout else {})


def _gates(environment: Environment, triggers: Sequence[Trigger]) -> Table:
    python = "{}.{}".format(*environment.interpreter.version)
    operators = {trigger.operator for trigger in triggers if not trigger.name}
    requirements: dict[str, str] = {}
    for name, operator in sorted(trigger for trigger in triggers if trigger.name):
        try:
            version = Version(environment.version_of(name) or "").public
            requirements[name] = f"{name}{operator}{version}" if operator else name
        except InvalidVersion:
            requirements[name] = name
    gates: dict[str, Any] = {}
    if requirements:
        gates["when"] = _one_or_list(list(requirements.values()))
    if operators:
        operator = "==" if len(operators) > 1 else operators.pop()
        gates["environment"] = f"python_version {operator} '{python}'"
    return gates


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
