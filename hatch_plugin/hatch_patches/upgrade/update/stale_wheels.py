"""Tells whether a pinned wheel that `patches wheel` made holds today's patches."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from hatch_patches.engine.installed import installed_if_there
from hatch_patches.model.ledger import Ledger
from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem
from hatch_patches.model.state import State
from hatch_patches.releases.archives import ledger_in
from hatch_patches.releases.errors import Unavailable
from hatch_patches.releases.finder import Releases
from hatch_patches.releases.pins import Pin
from hatch_patches.upgrade.update.deciding import Decision

_HINT = "run `patches wheel` again, and pin the wheel that it writes"


def stale_wheels(
    decisions: Sequence[Decision], ids: Collection[str], releases: Releases
) -> Iterator[Problem]:
    """How each such wheel, pinned or installed, differs from today's patches."""
    judged = [(one.target.pin, one.result) for one in decisions if one.target]
    pins = [*(pin for pin, _ in judged), *releases.origins.scope.pins]
    for pin in {(pin.name, pin.version): pin for pin in pins if pin.is_patched}.values():
        release = pin.name, pin.upstream_version
        results = [found for its, found in judged if (its.name, its.upstream_version) == release]
        if not results and (ids or any(one.result.package == pin.name for one in decisions)):
            continue  # It is not asked about, or is for another platform.
        needed = [result.definition for result in results if result.state is State.PENDING]
        unjudged = {result.id for result in results if not result.ok}
        try:
            ledgers = _ledgers(pin, releases)
        except Unavailable as error:
            yield Problem(State.MISSING, error.message, error.hint, code=error.code)
            continue
        stale = dict(pair for ledger in ledgers for pair in _differences(ledger, needed))
        for key in sorted((stale.keys() & ids if ids else stale.keys()) - unjudged):
            message = f"{key}: {pin.name} {pin.version} {stale[key]}"
            yield Problem(State.STALE, message, _HINT, code="stale-wheel")


def _ledgers(pin: Pin, releases: Releases) -> list[Ledger]:
    """Those in the pin's wheels, or else the installed one. Raises Unavailable."""
    if ledgers := list(filter(None, map(ledger_in, releases.fetch_patched(pin)))):
        return ledgers
    installed = installed_if_there(releases.origins.environment, pin.name)
    if installed and installed.version == pin.version:
        return [installed.ledger]
    message = f"the wheel of {pin.name} {pin.version} is not at hand, so it may be out of date"
    raise Unavailable(message, "run `patches wheel` first, or name its folder in `find-links`")


def _differences(ledger: Ledger, needed: Sequence[Patch]) -> Iterator[tuple[str, str]]:
    held = dict(ledger.applied)
    for patch in needed:
        if not (entry := held.pop(patch.id, None)):
            yield patch.id, "was made without this patch"
        elif entry.patch.digest != patch.for_release(ledger.version).digest:
            yield patch.id, "was made from an older form of this patch"
    for patch_id in held:
        yield patch_id, "holds this patch, which is no longer for it"
