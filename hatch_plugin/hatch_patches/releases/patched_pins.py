"""Tells whether a pinned wheel that `patches wheel` made holds today's patches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from hatch_patches.engine.installed import installed_if_there
from hatch_patches.model.ledger import Ledger
from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem
from hatch_patches.model.state import State
from hatch_patches.releases.archives import ledger_in
from hatch_patches.releases.errors import Unavailable
from hatch_patches.releases.finder import Releases
from hatch_patches.releases.pins import Pin

_HINT = "run `patches wheel` again, and pin the wheel that it writes"


def stale_in_wheel(releases: Releases, pin: Pin, needed: Sequence[Patch]) -> dict[str, Problem]:
    """By id, how the wheel's patches differ from those `needed`. Raises Unavailable."""
    ledgers = list(filter(None, map(ledger_in, releases.fetch_patched(pin))))
    if not ledgers and (installed := installed_if_there(releases.origins.environment, pin.name)):
        ledgers = [installed.ledger] if installed.version == pin.version else []
    if not ledgers:
        message = f"the wheel of {pin.name} {pin.version} is not at hand, so it may be out of date"
        raise Unavailable(message, "run `patches wheel` first, or name its folder in `find-links`")
    return {
        patch_id: Problem(State.STALE, f"{pin.name} {pin.version} {how}", _HINT, code="stale-wheel")
        for ledger in ledgers
        for patch_id, how in _differences(ledger, needed)
    }


def _differences(ledger: Ledger, needed: Sequence[Patch]) -> Iterator[tuple[str, str]]:
    held = dict(ledger.applied)
    for patch in needed:
        if not (entry := held.pop(patch.id, None)):
            yield patch.id, "was made without this patch"
        elif entry.patch.digest != patch.for_release(ledger.version).digest:
            yield patch.id, "was made from an older form of this patch"
    for patch_id in held:
        yield patch_id, "holds this patch, which is no longer for it"
