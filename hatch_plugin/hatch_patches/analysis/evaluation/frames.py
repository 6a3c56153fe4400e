"""The things that an expression may stand for, and the frames in which it is evaluated."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hatch_patches.analysis.names.scopes import Scope


@dataclass(frozen=True, eq=False)
class Frame:
    """A scope, with the arguments of one call and the frame that it was defined in."""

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
    """The result of calling a class of this file, or anything that is imported."""

    of: Class | str
    call: ast.Call | None
    frame: Frame


Value = str | ast.Constant | Function | Class | Instance
"""A `str` is the dotted name of something imported; a `Constant` is a string literal."""
Values = tuple[Value, ...]


class Arguments(NamedTuple):
    positional: Sequence[Values] = ()
    named: Mapping[str, Values] = {}


def class_or_self(value: Value) -> Value:
    """The class of an instance; any other value as it is."""
    return value.of if isinstance(value, Instance) else value


def classes(values: Iterable[Value]) -> list[Class]:
    """Those of the values that are classes of this file."""
    return [value for value in values if isinstance(value, Class)]
