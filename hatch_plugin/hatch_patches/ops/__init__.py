"""The registry of ops. Each is the `OP` of the module that is named after it."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from hatch_patches.ops.shared.base import Op

NAMES = (
    "early-import",
    "defer-import",
    "add-import",
    "remove-import",
    "replace-import",
    "guard-import",
    "replace-code",
    "insert-code",
    "change-argument",
    "change-default",
    "replace-definition",
    "replace-text",
    "write-file",
    "delete-file",
    "apply-diff",
    "change-requirement",
    "codemod",
)


def get(name: str) -> Op[Any]:
    """Imports an op on first use, so that a run pays only for those that its patches name."""
    op: Op[Any] = import_module(f"{__name__}.{name.replace('-', '_')}").OP
    return op
