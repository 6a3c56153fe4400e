"""replace-text: literal text or a regular expression, in any text file."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

from hatch_patches.model.keys import BadValue
from hatch_patches.ops.replace_text import expression, literal
from hatch_patches.ops.replace_text.params import ESCAPES, ReplaceText
from hatch_patches.ops.shared.base import Finder, Miss, Op, Session
from hatch_patches.syntax.package import Package


def _validate(edit: ReplaceText) -> None:
    if not edit.find:
        raise BadValue("has an empty `find`", "give the text to replace")
    if edit.regex:
        expression.validate(edit)
    elif "timeout" in edit.stored.values:
        raise BadValue("has `timeout`, which only a regex needs", "add `regex = true`, or drop it")
    else:
        literal.validate(edit)
    if edit.escapes and not any(map(ESCAPES.search, (edit.find, edit.with_))):
        raise BadValue(
            "has `escapes`, and no `\\xNN` in `find` or `with`",
            "write the text in single quotes, where TOML leaves a backslash alone",
        )


def _start(edit: ReplaceText, package: Package) -> AbstractContextManager[Finder]:
    if not edit.regex:
        return nullcontext(lambda path: literal.find(edit, path, package))
    from hatch_patches.ops.replace_text.matching import finder  # Slow to import, for `verify`.

    return finder(edit, package)


def _miss(edit: ReplaceText, paths: Sequence[str], package: Package) -> Miss:
    return (expression.miss if edit.regex else literal.miss)(edit, paths, package)


OP = Op(
    "Replaces literal text or a regex in any text file, also in Python that does not parse.",
    ReplaceText,
    Session(_start),
    _miss,
    _validate,
    python_only=False,
)
