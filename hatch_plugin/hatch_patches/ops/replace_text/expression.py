"""What can be said of an edit's regex without running it, which may take for ever."""

from __future__ import annotations

import re
import warnings
from collections.abc import Sequence

from hatch_patches.model.keys import BadValue
from hatch_patches.ops.replace_text.params import ESCAPES, ReplaceText, decoded
from hatch_patches.ops.shared.base import Miss
from hatch_patches.ops.shared.shortlist import shortlist
from hatch_patches.syntax.encoding import is_binary, with_bytes_escaped
from hatch_patches.syntax.nearest_text import nearest_text
from hatch_patches.syntax.package import Package

_POSIX_CLASS = re.compile(r"\[:(alnum|alpha|blank|digit|lower|punct|space|upper|xdigit):\]")
_SYNTAX = re.compile(r"\[.*?\]|\{[\d,]*\}|\(\?(?:P<\w+>|\w*[:)]|<?[=!])|\\(\W)|\\\w|[.^$*+?()|]")
_GROUPS_HINT = r"a group is `(...)`, without backslashes, and `with` names it as \1 or \g<name>"


def spelled(edit: ReplaceText, encoding: str) -> tuple[str, str]:
    """The pattern and the template, for the text of a file with this encoding."""
    if not edit.escapes:
        return edit.find, edit.with_
    escapes = re.compile(rf"\\\\|({ESCAPES.pattern})")
    pattern = escapes.sub(lambda m: re.escape(decoded(m[1], encoding)) if m[1] else m[0], edit.find)
    template = escapes.sub(
        lambda m: decoded(m[1], encoding).replace("\\", r"\\") if m[1] else m[0], edit.with_
    )
    return pattern, template


def has_escape(text: str, characters: str) -> bool:
    """Whether a pattern or a template has a backslash in front of one of these characters."""
    return any(character in characters for character in re.findall(r"\\(.)", text))


def validate(edit: ReplaceText) -> None:
    pattern, template = spelled(edit, "utf-8")
    if posix := _POSIX_CLASS.search(pattern):
        hint = r"write \s, \d, \w or a range such as [a-z]"
        raise BadValue(f"has {posix[0]} in `find`, which Python's regexes lack", hint)
    if "\b" in pattern or "\1" in template:
        raise BadValue(
            r'has a control character, which is what TOML makes of \b inside "..."',
            "write `find` and `with` in single quotes",
        )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.simplefilter("error", DeprecationWarning)  # A later Python rejects these.
        try:
            compiled = re.compile(pattern, re.MULTILINE)
        except (re.error, DeprecationWarning, OverflowError, RecursionError, ValueError) as error:
            hint = "write it for Python's `re`, in single quotes, with flags such as (?i) first"
            raise BadValue(f"has a `find` that is no regex: {error}", hint) from None
        names = {number: f"?P<{name}>" for name, number in compiled.groupindex.items()}
        same_groups = "".join(f"({names.get(n, '')})" for n in range(1, compiled.groups + 1))
        try:
            filled = re.sub(same_groups, template, "")
        except (re.error, DeprecationWarning, IndexError) as error:
            hint = rf"{_GROUPS_HINT}; a backslash itself is \\"
            raise BadValue(f"has a `with` that does not fit `find`: {error}", hint) from None
    if "\r" in filled:
        raise BadValue(r"has \r in `with`", r"write \n, which becomes the file's own line end")
    if "\0" in filled and has_escape(template, "0"):
        raise BadValue(r"has \0 in `with`, which is a zero byte", r"the whole match is \g<0>")


def _plain_text(pattern: str) -> str:
    """The longest stretch of a pattern that has no special meaning."""
    return max(_SYNTAX.sub(lambda match: match[1] or "\n", pattern).split("\n"), key=len)


def miss(edit: ReplaceText, paths: Sequence[str], package: Package) -> Miss:
    shown = edit.find[:100].replace("\n", r"\n") + ("..." if len(edit.find) > 100 else "")
    expected = f"the regex '{shown}'"
    if "\r" in edit.find or r"\r\n" in edit.find.replace(r"[^\r\n]", ""):
        return Miss(expected, hint=r"a regex sees every line end as \n: leave \r out")
    wanted = _plain_text(edit.find)
    paths = [path for path in paths if not is_binary(package.read(path) or b"")]
    texts = map(package.source, shortlist(wanted, paths, package))
    near = [(found, text.path) for text in texts if (found := nearest_text(wanted, text.text))]
    if not near:
        return Miss(expected)
    best, path = max(near)
    return Miss(expected, path, best.line, with_bytes_escaped(best.text))
