"""Opens a distribution together with its ledger."""

from __future__ import annotations

from hatch_patches.ledger.format import parse_ledger
from hatch_patches.model.ledger import Ledger
from hatch_patches.targets.distribution import Distribution
from hatch_patches.targets.installed import Installed
from hatch_patches.targets.interpreter import Interpreter


def open_installed(distribution: Distribution, interpreter: Interpreter) -> Installed:
    """Raises Refusal if the ledger cannot be read.

    A ledger outlives its files where the installer does not know of it: without a RECORD, in an
    editable install, or after `pip install --ignore-installed`.
    """
    path = distribution.ledger_path
    ledger = empty = Ledger(distribution.version or "")
    if (data := distribution.read(path)) is not None:
        ledger = parse_ledger(data, path, distribution.name, distribution.how_to_reset)
    installed = Installed(
        distribution, interpreter, ledger if ledger.version == empty.version else empty
    )
    replaced = {path for path in installed.modified if _is_new_original(installed, path)}
    if not replaced:
        return installed

    files = dict(ledger.files)
    for path in replaced:
        files[path] = files[path]._replace(original=distribution.read(path))
    applied = {
        patch_id: entry._replace(outdated=not replaced.isdisjoint(entry.files))
        for patch_id, entry in ledger.applied.items()
    }
    rows = {path: row for path, row in ledger.rows.items() if path not in replaced}
    return Installed(distribution, interpreter, Ledger(ledger.version, applied, files, rows))


def _is_new_original(installed: Installed, path: str) -> bool:
    """Whether a package update has put a changed file there, so that it is one to patch anew."""
    from hatch_patches.plan.markers import digests_in

    distribution = installed.distribution
    data = distribution.peek(path)
    if data is None or any(digests_in(data, name) for name in installed.ledger.applied):
        return False
    vouched = distribution.record.vouches_for(path, distribution.locate(path))
    if distribution.record_bytes is not None and not installed.ledger.files[path].patched:
        return bool(vouched)  # An installer would list it.
    return path.endswith(".py") if vouched is None else vouched
