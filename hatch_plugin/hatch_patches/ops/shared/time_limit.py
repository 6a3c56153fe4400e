"""The `timeout` key, of the edits that work in a process of their own."""

from __future__ import annotations

from hatch_patches.model.keys import BadValue, Kind


def _seconds(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= 86400:
        raise BadValue(f"cannot be {value!r}", "give seconds, above 0 and up to a day, unquoted")
    return value


SECONDS = Kind({"type": "number", "exclusiveMinimum": 0, "maximum": 86400}, _seconds)
