"""Opens a distribution together with its ledger, ready for planning."""

from __future__ import annotations

from hatch_patches.environment.distribution import Distribution
from hatch_patches.environment.installed import LEDGER, Installed
from hatch_patches.environment.interpreter import Interpreter
from hatch_patches.load.ledger_format import parse_ledger
from hatch_patches.model.ledger import Ledger
from hatch_patches.plan.workspace import Originals


def open_installed(distribution: Distribution, interpreter: Interpreter) -> Installed:
    """Raises Refusal if the ledger cannot be read."""
    path = distribution.own_file(LEDGER)
    empty = Ledger(distribution.version or "")
    data = distribution.read(path)
    ledger = empty if data is None else parse_ledger(data, path, distribution.name)
    # Without a RECORD, an upgrade leaves the old release's ledger behind.
    return Installed(
        distribution, interpreter, ledger if ledger.version == empty.version else empty
    )


def originals_of(installed: Installed) -> Originals:
    return Originals(
        installed.original_paths,
        installed.original,
        installed.interpreter.version,
        installed.distribution.metadata_path,
    )
