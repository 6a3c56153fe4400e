"""A binary file is passed over, unless the text to replace is in it."""

from __future__ import annotations

from collections.abc import Callable

from hatch_patches.model.problems import Refusal
from hatch_patches.syntax.package import Package

_OVERLAP = 4096


def refuse_if_found(is_in: Callable[[str], bool], path: str, package: Package) -> None:
    tail = b""
    for piece in package.pieces(path):
        if is_in((tail + piece).decode("utf-8", "surrogateescape")):
            hint = "leave the file out of `files`"
            raise Refusal("the text is in a binary file", hint, path, code="unsupported-file")
        tail = piece[-_OVERLAP:]
