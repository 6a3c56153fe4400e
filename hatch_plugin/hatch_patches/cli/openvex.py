"""Tells vulnerability scanners, in OpenVEX 0.2.0, what the patches in effect have fixed."""

from __future__ import annotations

import json
import uuid
from collections.abc import Sequence
from datetime import datetime, timezone
from typing import Any
from urllib.parse import quote

from hatch_patches.model.patch import Patch
from hatch_patches.model.report import Result
from hatch_patches.model.state import State
from hatch_patches.version import __version__

_CONTEXT = "https://openvex.dev/ns/v0.2.0"
_IN_EFFECT = (State.APPLIED, State.FIXED)


def statements(results: Sequence[Result]) -> tuple[list[dict[str, Any]], list[str]]:
    """One for each vulnerability and package whose patches are all in effect; and why not others.

    A patch that no result is about is not in effect.
    """
    states = {result.id: result.state for result in results}
    fixes: dict[tuple[str, str], list[Patch]] = {}
    for result in results:
        purl = f"pkg:pypi/{result.package}@{quote(result.version or '', safe='')}"
        for name in result.definition.fixes if result.state is not State.SKIPPED else ():
            fixes.setdefault((name, purl), []).append(result.definition)
    made, withheld = [], []
    for (name, purl), patches in sorted(fixes.items()):
        ids = {patch.id for patch in patches}
        ids.update(other for patch in patches for fix, other in patch.needs if fix == name)
        if absent := sorted(key for key in ids if states.get(key) not in _IN_EFFECT):
            withheld.append(
                f"nothing is stated for {name}, as it needs {', '.join(absent)} applied"
            )
            continue
        made.append(
            {
                "vulnerability": {"name": name},
                "products": [{"@id": purl, "identifiers": {"purl": purl}}],
                "status": "fixed",
                "status_notes": " ".join(f"{patch.id}: {patch.reason}" for patch in patches),
            }
        )
    return made, withheld


def document(made: Sequence[dict[str, Any]], author: str, seconds: float) -> str:
    """`seconds` is the time of issue, since the epoch. The same input gives the same text."""
    body = {
        "author": author,
        "timestamp": datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "version": 1,
        "tooling": f"hatch-patches {__version__}",
        "statements": made,
    }
    identity = uuid.uuid5(uuid.NAMESPACE_URL, json.dumps(body))
    return json.dumps({"@context": _CONTEXT, "@id": identity.urn, **body}, indent=2)
