"""How a key of a patch file is declared. The loader and the JSON Schema both read these."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar, overload

from hatch_patches.model.errors import did_you_mean
from hatch_patches.model.patch import Edit
from hatch_patches.model.places import Place

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class BadValue(Exception):
    """A value, or a combination of keys, that a patch file may not hold."""

    def __init__(self, message: str, hint: str = "", place: Place | None = None) -> None:
        super().__init__(message)
        self.place = place or Place()
        self.message = message
        self.hint = hint


class Kind(Generic[T_co]):
    """A type of value. `clean` checks a value and returns its canonical form, or raises BadValue.

    That form goes into digests, so it must be JSON data, and the same in every release.
    """

    def __init__(self, schema: Mapping[str, Any], clean: Callable[[object], T_co]) -> None:
        self.schema = schema
        self.clean = clean

    def then(self, step: Callable[[T_co], T]) -> Kind[T]:
        """This kind, with a further check or cleaning."""
        return Kind(self.schema, lambda value: step(self.clean(value)))


class Key(Generic[T_co]):
    """One key of a table, made by `required` or `optional`. On `Params` it reads as its value."""

    def __init__(
        self, name: str, kind: Kind[T_co], doc: str, *, required: bool, default: T_co | None = None
    ) -> None:
        self.name = name
        self.kind = kind
        self.doc = doc
        self.required = required
        self.default = default

    def __get__(self, params: Params, owner: type[Params]) -> T_co:
        value: T_co = params.stored.value(self.name)
        return value


def required(name: str, kind: Kind[T], doc: str) -> Key[T]:
    return Key(name, kind, doc, required=True)


@overload
def optional(name: str, kind: Kind[T], doc: str) -> Key[T | None]: ...
@overload
def optional(name: str, kind: Kind[T], doc: str, *, default: T) -> Key[T]: ...
def optional(name: str, kind: Kind[T], doc: str, *, default: T | None = None) -> Key[T | None]:
    return Key(name, kind, doc, required=False, default=default)


class Params:
    """An edit as its op reads it. Each op has a subclass, with an attribute for each `Key`."""

    def __init__(self, stored: Edit) -> None:
        self.stored = stored

    @classmethod
    def keys(cls) -> tuple[Key[object], ...]:
        """The keys in the order of their declaration, inherited ones first."""
        members = [member for base in reversed(cls.__mro__) for member in vars(base).values()]
        return tuple(member for member in members if isinstance(member, Key))


def _string(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        raise BadValue("must be one string", 'write it as "..."')
    raise BadValue(
        f"must be a string, not {str(value).lower()}",
        'put quotes around it: TOML reads 1.10 as the number 1.1, and "1.10" as written',
    )


def _not_blank(value: str) -> str:
    if not value.strip():
        raise BadValue("is empty", "give it a value")
    return value


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise BadValue(f"must be true or false, not {value!r}", "write it without quotes")
    return value


def _seconds(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= 86400:
        raise BadValue(f"cannot be {value!r}", "give seconds, above 0 and up to a day, unquoted")
    return value


def _identifier(value: str) -> str:
    if not value.isidentifier():
        raise BadValue(f"{value!r} is not a Python name", 'list several as ["a", "b"]')
    return value


def _dotted(value: str) -> str:
    if not all(part.isidentifier() for part in value.split(".")):
        raise BadValue(f"{value!r} is not a dotted Python name", "write it like `a.b.c`")
    return value


def _module(value: str) -> str:
    if value.lstrip("."):
        _dotted(value.lstrip("."))
    return value


def _path(value: str) -> str:
    value = value.replace("\\", "/")
    parts = [part for part in value.split("/") if part not in ("", ".")]
    if re.match(r"/|~/|[A-Za-z]:/", value):
        raise BadValue(
            f"{value!r} is an absolute path",
            "a target's path starts below site-packages, as in `package/module.py`, "
            "and a `source` path starts beside the patch file",
        )
    if ".." in parts:
        raise BadValue(f"{value!r} leads out of its folder", "write the path without `..`")
    if not parts or not value.isprintable():
        raise BadValue(
            f"{value!r} is not a path",
            'write it with forward slashes: inside "...", TOML reads \\t and \\n as escapes',
        )
    return "/".join(parts)


def one_or_more(kind: Kind[T]) -> Kind[tuple[T, ...]]:
    """The kind for a list of these, or for a single one. Either cleans to a tuple."""

    def clean(value: object) -> tuple[T, ...]:
        items = value if isinstance(value, list | tuple) else [value]
        if not items:
            raise BadValue("is an empty list", "give it a value, or leave the key out")
        return tuple(dict.fromkeys(kind.clean(item) for item in items))

    many = {"type": "array", "items": kind.schema, "minItems": 1}
    return Kind({"anyOf": [kind.schema, many]}, clean)


def choice(*options: str) -> Kind[str]:
    def clean(value: object) -> str:
        if value not in options:
            raise BadValue(f"cannot be {value!r}", did_you_mean(str(value), options))
        return str(value)

    return Kind({"enum": list(options)}, clean)


STRING = Kind({"type": "string"}, _string)
"""Any string, kept as it is."""
TEXT = Kind({"type": "string", "minLength": 1}, _string).then(_not_blank)
"""A string that is not blank, kept as it is."""
WORD = TEXT.then(str.strip)
FLAG = Kind({"type": "boolean"}, _flag)
SECONDS = Kind({"type": "number", "exclusiveMinimum": 0, "maximum": 86400}, _seconds)
IDENTIFIER = WORD.then(_identifier)
DOTTED = WORD.then(_dotted)
MODULE = WORD.then(_module)
"""A module's name, absolute or relative."""
PATH = WORD.then(_path)
"""A relative path that stays inside its folder, with forward slashes."""
