"""The keys of `defer-import`."""

from __future__ import annotations

from hatch_patches.model.keys import (
    FLAG,
    IDENTIFIER,
    MODULE,
    WORD,
    Params,
    one_or_more,
    optional,
    required,
)
from hatch_patches.ops.shared.base import COUNT, FILES


class DeferImport(Params):
    files = FILES
    count = COUNT
    module = required("module", MODULE, "The module that the file imports from, or as.")
    names = optional(
        "names", one_or_more(IDENTIFIER), "Only these names. Default: all.", default=()
    )
    keep_attributes = optional(
        "keep-attributes", FLAG, "The names stay attributes of the module.", default=False
    )
    message = optional("message", WORD, "The text of the ImportError when a deferred import fails.")
