
# patches: 04-remove-import 42e8ac47f6e0
# patches: 16-defer-import b623d6faa9ed
def __getattr__(name, _fallback=globals().get("__getattr__")):
    try:
        if name == "fractions":
            import fractions
            return fractions
    except Exception as _cause:
        raise AttributeError(f"cannot import {__name__}.{name}: {_cause}") from _cause
    if _fallback is None:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _fallback(name)

def __dir__(_fallback=globals().get("__dir__", globals)):
    return [*{*_fallback(), "fractions"}]

# patches: 02-defer-import c2c0ddd9bb18
from json import loads

# patches: 02-defer-import c2c0ddd9bb18
def __getattr__(name, _fallback=globals().get("__getattr__")):
    try:
        if name == "dumps":
            from json import dumps
            return dumps
    except Exception as _cause:
        raise AttributeError("Install it.") from _cause
    if _fallback is None:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _fallback(name)

def __dir__(_fallback=globals().get("__dir__", globals)):
    return [*{*_fallback(), "dumps"}]

# patches: 06-guard-import 8b8939174788
try:
    from string import gone
except ImportError:
    gone = None
# patches: 05-replace-import 6a26b0067a2e
from urllib.parse import quote


def encode(value):
    # patches: 02-defer-import c2c0ddd9bb18
    try:
        if "dumps" in globals():
            dumps = globals()["dumps"]
        else:
            from json import dumps
    except Exception as _cause:
        raise ImportError("Install it.") from _cause
    return quote(dumps(value))


def third():
    # patches: 16-defer-import b623d6faa9ed
    if "fractions" in globals():
        fractions = globals()["fractions"]
    else:
        import fractions
    return fractions.Fraction(1, 3)


DECODE = loads
