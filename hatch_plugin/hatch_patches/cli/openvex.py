"""Tells vulnerability scanners, in OpenVEX 0.2.0, what the patches in effect have fixed."""

from __future__ import annotations

import json
import uuid
from collections.abc import Sequence
from datetime import datetime, timezone
from typing import Any
from urllib.parse import quote

from hatch_patches.model.report import Result
from hatch_patches.model.state import State
from hatch_patches.version import __version__

_CONTEXT = "https://openvex.dev/ns/v0.2.0"


def statements(results: Sequence[Result]) -> list[dict[str, Any]]:
    """One for each vulnerability and package for which every patch that names it is in effect."""
    fixes: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        purl = f"pkg:pypi/{result.package}@{quote(result.version or '', safe='')}"
        for name in result.definition.fixes:
            fixes.setdefault((name, purl), []).append(result)
    return [
        {
            "vulnerability": {"name": name},
            "products": [{"@id": purl, "identifiers": {"purl": purl}}],
            "status": "fixed",
            "status_notes": " ".join(f"{patch.id}: {patch.definition.reason}" for patch in patches),
        }
        for (name, purl), patches in sorted(fixes.items())
        if all(patch.state is State.APPLIED for patch in patches)
    ]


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
