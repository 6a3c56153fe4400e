"""Which of the exceptions that a run has caught may be why it fails."""

from __future__ import annotations

import re
from collections.abc import Sequence

from hatch_patches.checks.commands import is_shown
from hatch_patches.checks.postmortem import Raised
from hatch_patches.checks.trace import Trace
from hatch_patches.diagnose.fix.faults import frames_of, owner_of_file
from hatch_patches.diagnose.fix.sandbox import FixSandbox

_MOST_SUSPECTS = 10
"""Each costs several runs, and most are part of a package's ordinary work."""


def identity(raised: Raised) -> object:
    """What is equal for one exception in two runs. Lines are left out, as edits move them."""
    places = [(frame.file, frame.function) for frame in raised.frames[-1:]]
    return re.sub(r"0x\w+", "", str(raised)), *places


def reported(trace: Trace) -> list[Raised]:
    """The exception that ended the run, and those that it printed; each before its causes."""
    chains = [trace.raised, *(c for c in trace.caught if is_shown(c[-1].message, trace.output))]
    return _distinct([raised for chain in chains for raised in reversed(chain)])


def suspects(sandbox: FixSandbox, trace: Trace) -> list[Raised]:
    """Those that a package has caught in silence, if it was after a name or a call that is not
    there. The latest come first, and of those the imports."""
    known = set(map(identity, reported(trace)))
    found = [
        raised
        for raised in _distinct([chain[-1] for chain in reversed(trace.caught)])
        if identity(raised) not in known and _is_suspect(sandbox, raised)
    ]
    return sorted(found, key=lambda raised: "ImportError" not in raised.kinds)[:_MOST_SUSPECTS]


def _is_suspect(sandbox: FixSandbox, raised: Raised) -> bool:
    frame = next(frames_of(sandbox, raised), None)
    if not (frame and owner_of_file(sandbox, frame.file)):
        return False
    if "ModuleNotFoundError" in raised.kinds:
        return not is_optional(sandbox, raised.name)
    return bool(raised.name) or "TypeError" in raised.kinds


def is_optional(sandbox: FixSandbox, absent: str) -> bool:
    """Whether a module that was not found is of a package that is simply not installed."""
    top = absent.partition(".")[0]
    return bool(top) and not sandbox.modules.locate(top) and not sandbox.is_stdlib(top)


def _distinct(found: Sequence[Raised]) -> list[Raised]:
    first: dict[object, Raised] = {}
    for raised in found:
        first.setdefault(identity(raised), raised)
    return list(first.values())
