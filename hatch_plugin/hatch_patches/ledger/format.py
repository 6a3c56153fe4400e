"""The ledger as JSON. Users keep these files in their images: docs/formats.md is the contract."""

from __future__ import annotations

import hashlib
import io
import json
from binascii import a2b_base64, b2a_base64
from collections.abc import Iterator
from typing import Any

from hatch_patches import ops
from hatch_patches.model.change import Change, Splice
from hatch_patches.model.ledger import Applied, Ledger, PatchedFile
from hatch_patches.model.patch import Edit, Patch
from hatch_patches.model.problems import Refusal

FORMAT = 1


def dump_ledger(ledger: Ledger) -> bytes:
    document: dict[str, Any] = {
        "format": FORMAT,
        "version": ledger.version,
        "patches": [_dump_applied(ledger.applied[name]) for name in sorted(ledger.applied)],
        "files": {
            path: {"original": file.original, "sha256": file.patched, "mode": file.mode}
            for path, file in sorted(ledger.files.items())
        },
        "record": dict(sorted(ledger.rows.items())),
    }
    document["checksum"] = _checksum(document)
    data = io.BytesIO()
    data.writelines(_json(document, indent=1))
    data.write(b"\n")
    return data.getvalue()


def parse_ledger(data: bytes, path: str, package: str, how_to_reset: str) -> Ledger:
    """Raises Refusal for a damaged ledger, or one that needs a later release."""
    try:
        document = json.loads(data)
        if (number := document["format"]) > FORMAT:
            raise _too_new(f"it has format {number}, and this release reads up to {FORMAT}", path)
        if document.pop("checksum") != _checksum(document):
            raise ValueError
        for edit in (edit for entry in document["patches"] for edit in entry["edits"]):
            known = (
                {key.name for key in ops.get(edit["op"]).keys} if edit["op"] in ops.NAMES else {}
            )
            if not known or not set(edit["keys"]).issubset(known):
                raise _too_new(f"this release does not know its `{edit['op']}` edit", path)
        return Ledger(
            document["version"],
            {entry["id"]: _parse_applied(entry, package) for entry in document["patches"]},
            {
                name: PatchedFile(_decode(file["original"]), file["sha256"], file["mode"])
                for name, file in document["files"].items()
            },
            {name: (position, row) for name, (position, row) in document["record"].items()},
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        hint = f"{how_to_reset}, then apply again"
        raise Refusal("the ledger is damaged", hint, path, code="ledger-damaged") from None


def _too_new(why: str, path: str) -> Refusal:
    hint = "upgrade hatch-patches to the release that patched this environment"
    return Refusal(f"the ledger is from a newer release: {why}", hint, path, code="ledger-too-new")


def _checksum(document: dict[str, Any]) -> str:
    digest = hashlib.sha256()
    for piece in _json(document, sort_keys=True, separators=(",", ":")):
        digest.update(piece)
    return digest.hexdigest()


def _json(document: dict[str, Any], **layout: Any) -> Iterator[bytes]:
    """In pieces, with bytes as base64: `dumps` would hold all of the originals three times more."""
    encoder = json.JSONEncoder(
        default=lambda data: b2a_base64(data, newline=False).decode(), **layout
    )
    return map(str.encode, encoder.iterencode(document))


def _decode(text: str | None) -> bytes | None:
    return None if text is None else a2b_base64(text)


def _dump_applied(applied: Applied) -> dict[str, Any]:
    patch = applied.patch
    return {
        "id": patch.id,
        "digest": patch.digest,
        "reason": patch.reason,
        "upstream": patch.upstream,
        **({"fixes": patch.fixes} if patch.fixes else {}),
        **({"needs": patch.needs} if patch.needs else {}),
        **({"project": patch.project} if patch.project else {}),
        "edits": [
            {"op": edit.op, "keys": dict(edit.values), "source": edit.attachment}
            for edit in patch.edits
        ],
        "changes": [
            {"path": change.path, "splices": change.splices, "content": change.content}
            for change in applied.changes
        ],
    }


def _parse_applied(entry: dict[str, Any], package: str) -> Applied:
    edits = tuple(map(_parse_edit, entry["edits"]))
    patch = Patch(
        entry["id"],
        (package,),
        entry["reason"],
        edits,
        upstream=entry["upstream"],
        fixes=tuple(entry.get("fixes", ())),
        needs=tuple((name, other) for name, other in entry.get("needs", ())),
        project=entry.get("project"),
    )
    changes = (
        Change(
            made["path"], tuple(Splice(*row) for row in made["splices"]), _decode(made["content"])
        )
        for made in entry["changes"]
    )
    return Applied(patch, tuple(changes))


def _parse_edit(entry: dict[str, Any]) -> Edit:
    """The values were cleaned when they were first read. Cleaning again could alter the digest."""
    defaults = {key.name: key.default for key in ops.get(entry["op"]).keys}
    values = {k: tuple(v) if isinstance(v, list) else v for k, v in entry["keys"].items()}
    return Edit(entry["op"], values, defaults, _decode(entry["source"]), pinned=True)
