"""The things that an expression may stand for, and the frames in which it is evaluated."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hatch_patches.analysis.scopes import Scope


@dataclass(frozen=True, eq=False)
class Frame:
    """One way in which a scope runs."""

    scope: Scope
    outer: Frame | None
    arguments: Mapping[str, Values]


class Function(NamedTuple):
    scope: Scope
    outer: Frame
    receiver: Value | None = None


class Class(NamedTuple):
    scope: Scope
    outer: Frame


class Instance(NamedTuple):
    """The result of calling a class of this file, or anything of another."""

    of: Class | str
    call: ast.Call | None
    frame: Frame


Value = str | ast.Constant | Function | Class | Instance
"""A `str` is the dotted name of something imported; a `Constant` is a string literal."""
Values = tuple[Value, ...]


class Arguments(NamedTuple):
    positional: Sequence[Values] = ()
    named: Mapping[str, Values] = {}
