"""The builtins of the target's Python, which need not be the one that runs the tool."""

from __future__ import annotations

import builtins
from functools import cache

_ADDED = {
    (3, 10): "EncodingWarning aiter anext",
    (3, 11): "BaseExceptionGroup ExceptionGroup",
    (3, 13): "PythonFinalizationError _IncompleteInputError",
    (3, 15): "ImportCycleError __lazy_import__ frozendict sentinel",
}


@cache
def builtin_names(python: tuple[int, int]) -> frozenset[str]:
    """The names that any module can read on this Python without binding them."""
    names = set(dir(builtins)) - {"_"}  # A prompt or gettext may have put `_` there.
    for release, added in _ADDED.items():
        names = names.union(added.split()) if python >= release else names.difference(added.split())
    return frozenset(names)


ANY_BUILTIN = builtin_names(max(_ADDED))
