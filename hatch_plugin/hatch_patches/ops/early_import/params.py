"""The keys of `early-import`."""

from __future__ import annotations

from hatch_patches.model.keys import MODULE, WORD, Params, optional, required
from hatch_patches.ops.shared.base import COUNT, FILES
from hatch_patches.ops.shared.code_keys import PATTERN


class EarlyImport(Params):
    files = FILES
    count = COUNT
    module = required("module", MODULE, "The module to import.")
    thread = optional("thread", WORD, "Before the thread with this target function or name.")
    before = optional("before", PATTERN, "Before this code, instead of a thread.")
