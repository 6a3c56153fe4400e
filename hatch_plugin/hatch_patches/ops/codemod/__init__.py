"""codemod: runs a LibCST codemod from a file beside the patch.

running   starts the process, and turns its answers into places and problems
runner    is the script of that process, and alone runs the codemod
places    cuts the difference between two texts into places
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager

from hatch_patches.model.errors import did_you_mean
from hatch_patches.model.keys import BadValue
from hatch_patches.ops.codemod.params import Codemod, code_of
from hatch_patches.ops.shared.base import Finder, Miss, Op, Session
from hatch_patches.syntax.package import Package


def _validate(edit: Codemod) -> None:
    code_of(edit)


def _lint(edit: Codemod) -> None:
    """Finds what can be found without running any of the file."""
    # Slow to import, for `verify`.
    from hatch_patches.analysis.names.binders import bound_by
    from hatch_patches.syntax.source import parse

    try:
        names = bound_by([parse(code_of(edit))])
    except SyntaxError as error:
        message = f"cannot read {edit.source}:{error.lineno}: {error.msg}"
        raise BadValue(message, "correct the code") from None
    if "libcst" not in code_of(edit):
        hint = "define a `VisitorBasedCodemodCommand` or a `CSTTransformer` in it"
        raise BadValue(f"has no LibCST codemod in {edit.source}", hint)
    if edit.class_ and names.isdisjoint([edit.class_, "*"]):
        message = f"has no `{edit.class_}` in {edit.source}"
        raise BadValue(message, did_you_mean(edit.class_, names))


def _start(edit: Codemod, package: Package) -> AbstractContextManager[Finder]:
    from hatch_patches.ops.codemod.running import finder  # Slow to import, for `verify`.

    return finder(edit, package)


def _miss(edit: Codemod, paths: Sequence[str], package: Package) -> Miss:
    hint = (
        'if upstream has fixed this, narrow `versions` or set `if-gone = "skip"`; '
        "otherwise update the codemod, or `count`"
    )
    return Miss(f"a statement that {edit.source} changes", hint=hint)


OP = Op(
    "Runs a LibCST codemod from a file beside the patch. Like a check, it is the patch's own code.",
    Codemod,
    Session(_start),
    _miss,
    _validate,
    _lint,
)
