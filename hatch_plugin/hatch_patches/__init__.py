"""Declarative, version-gated, verifiable patches for installed Python packages.

What this module exports is the whole public API.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from hatch_patches.api import apply, diff, revert, status, verify
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.state import State
from hatch_patches.version import __version__

if TYPE_CHECKING:
    from hatch_patches.model.report import Report, Result

__all__ = [
    "PatchesError",
    "Report",
    "Result",
    "State",
    "__version__",
    "apply",
    "diff",
    "revert",
    "status",
    "verify",
]


def __getattr__(name: str) -> object:
    # A command starts the target interpreter before it imports anything that can wait.
    if name in ("Report", "Result"):
        from hatch_patches.model import report

        return report.Report if name == "Report" else report.Result
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
