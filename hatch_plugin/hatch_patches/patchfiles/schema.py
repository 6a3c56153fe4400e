"""The JSON Schema of a patch file, made from the keys that the loader reads."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from hatch_patches import ops
from hatch_patches.model.keys import Key
from hatch_patches.patchfiles.definition import CHECK_KEYS, OP_KEY, PATCH_KEYS, SPAN_KEYS


def patch_schema() -> dict[str, Any]:
    schema = _table(PATCH_KEYS)
    schema["properties"]["edit"]["items"] = {
        **_table([OP_KEY]),
        "additionalProperties": True,
        "oneOf": [_edit(name) for name in ops.NAMES],
    }
    schema["properties"]["check"]["items"] = {
        **_table(CHECK_KEYS),
        "oneOf": [{"required": ["import"]}, {"required": ["run"]}],
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A hatch-patches patch file",
        **schema,
    }


def _edit(name: str) -> dict[str, Any]:
    op = ops.get(name)
    schema = _table([OP_KEY, *op.keys, *SPAN_KEYS])
    schema["properties"][OP_KEY.name] = {"const": name, "description": op.summary}
    return {"title": name, **schema}


def _table(keys: Sequence[Key[object]]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {
            key.name: {"description": key.doc, **key.kind.schema}
            | ({} if key.default in (None, ()) else {"default": key.default})
            for key in keys
        },
        "required": [key.name for key in keys if key.required],
        "additionalProperties": False,
    }
