"""Small pieces of the code that a deferral writes."""

from __future__ import annotations

import re
from collections.abc import Iterable

from hatch_patches.analysis.modules.attributes import starred
from hatch_patches.analysis.modules.submodules import has_submodule
from hatch_patches.analysis.names.scopes import Scope
from hatch_patches.ops.defer_import.deferral import Deferral


def builtin(deferral: Deferral, scope: Scope, name: str) -> str:
    """An expression for a builtin, also where the file has given its name another meaning."""
    scopes, package = deferral.scopes, deferral.package
    owner = scope.owner(name)
    shadowed = (
        scopes.bindings(name, owner)
        or has_submodule(deferral.source, name, package)
        or starred(deferral.library, scopes, name) is not False
    )
    return f'__import__("builtins").{name}' if shadowed else name


def literal(text: str) -> str:
    """A string literal in ASCII, which a file of any encoding can hold."""
    written = ascii(text)
    return written if '"' in written else f'"{written[1:-1]}"'


def listed(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def indented(code: str) -> str:
    return re.sub(r"(?m)^(?=.*\S)", "    ", code)
