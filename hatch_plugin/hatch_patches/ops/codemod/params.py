"""The keys of codemod."""

from __future__ import annotations

from hatch_patches.model.keys import IDENTIFIER, PATH, SECONDS, BadValue, Params, optional, required
from hatch_patches.ops.shared.base import COUNT, FILES
from hatch_patches.syntax.encoding import detect


class Codemod(Params):
    files = FILES
    source = required("source", PATH, "The file with a LibCST codemod, beside the patch file.")
    class_ = optional("class", IDENTIFIER, "The codemod to run, if the file has several.")
    timeout = optional("timeout", SECONDS, "Seconds that it may take on one file.", default=60)
    count = COUNT


def code_of(edit: Codemod) -> str:
    """The text of the `source` file. Raises BadValue."""
    data = edit.stored.attachment or b""
    try:
        return detect(data, python=True).decode(data, "strict")
    except (UnicodeError, LookupError) as error:
        raise BadValue(f"cannot read {edit.source}: {error}", "save it as UTF-8") from None
