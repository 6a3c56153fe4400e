"""The remedies for a missing name that nothing replaces, and that the code can do without."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from hatch_patches.analysis.modules.imports import STAR
from hatch_patches.analysis.names.annotations import annotated_statement
from hatch_patches.analysis.names.scopes import Def
from hatch_patches.diagnose.fix.editing.edits import add_import, distinct
from hatch_patches.diagnose.fix.evidence.lookups import FailedLookup, MissingName
from hatch_patches.diagnose.fix.remedies.type_hints import reads_annotations
from hatch_patches.diagnose.fix.remedy import Left, Remedy
from hatch_patches.diagnose.fix.uses import Use, sources_using
from hatch_patches.drafts.writing import Table
from hatch_patches.syntax.source import Try


def without_the_name(lookup: FailedLookup, missing: MissingName) -> Iterator[Remedy]:
    uses = [use for use in missing.uses if not use.is_guarded]

    def remedy(why: str, edits: list[Table]) -> Remedy:
        change = f"{missing.provider} has no `{missing.dotted}`, which {why}."
        triggers, left = missing.provider.triggers(missing.found), {missing.dotted: Left()}
        return Remedy(lookup.fault.site, missing.dotted, [change], edits, triggers, left=left)

    holders = [annotated_statement(use.scopes, use.node) for use in uses if not use.is_import]
    is_annotation = all(isinstance(holder, Def) for holder in holders)
    is_shared = any(
        source.path != use.path
        for use in uses
        if use.is_import and use.imported and not use.scope.function
        for source in sources_using(lookup.fault.package, use.imported.bound)
    )
    # A string may be an entry of `__all__`, by which the package hands the name on.
    is_listed = any(
        re.search(rf"""["']{use.imported.bound}["']""", use.scopes.text)
        for use in uses
        if use.is_import and use.imported and not use.scope.function and use.imported.name != STAR
    )
    if (
        is_annotation
        and not (is_shared or is_listed)
        and not (holders and reads_annotations(lookup.fault.package))
    ):
        future = "from __future__ import annotations"
        edits = [add_import(use.path, future) for use in uses if not use.is_import]
        edits += [
            _removal(use) for use in uses if use.is_import and use.imported and use.imported.name
        ]
        if edits:
            yield remedy("only annotations name" if holders else "is never used", distinct(edits))
    if lookup.use.is_import and (edit := _wider_handler(lookup.use)):
        yield remedy("was optional, but is missed with another error", [edit])


def _removal(use: Use) -> Table:
    assert use.imported
    module, name = use.imported.module, use.imported.name
    return {"op": "remove-import", "files": use.path, "module": module, "names": name}


def _wider_handler(use: Use) -> Table | None:
    """For `from a import b` under `except ModuleNotFoundError`: it raises a plain ImportError."""
    source, statement = use.scopes.source, use.scopes.statement(use.node)
    owner, body = source.block_of[statement]
    for handler in owner.handlers if isinstance(owner, Try) and body is owner.body else ():
        caught = handler.type
        is_narrow = isinstance(caught, ast.Name) and caught.id == "ModuleNotFoundError"
        if caught and is_narrow and not isinstance(handler.body[-1], ast.Raise):
            start, (end, _) = source.span(statement)[0], source.span(caught)
            text = source.text[start:end]
            new = {"find": f"{text}ModuleNotFoundError", "with": f"{text}ImportError"}
            return {"op": "replace-text", "files": use.path, **new}
    return None
