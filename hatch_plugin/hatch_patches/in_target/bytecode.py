"""Compiles sources, and compares bytecode files with them. It runs none of the code."""

from __future__ import annotations

import _imp
import marshal
import sys

# importlib.util has the same number, and takes several milliseconds longer to import.
MAGIC: bytes = sys.modules["_frozen_importlib_external"].MAGIC_NUMBER
CHECKED_HASH = (0b11).to_bytes(4, "little")
MEANINGFUL = (
    "argcount cellvars code consts exceptiontable flags freevars kwonlyargcount name names "
    "posonlyargcount varnames"
)


def build(name: str, source: bytes, level: int) -> bytes | tuple[str, int | None]:
    """A checked-hash pyc, or the compiler's complaint and its line.

    `name` is relative, to keep the environment's path out; Python corrects it on import.
    """
    try:
        code = compile(source, name, "exec", dont_inherit=True, optimize=level)
    except SyntaxError as error:
        return error.msg, error.lineno
    except (ValueError, RecursionError) as error:
        return str(error) or "it is nested too deeply", None
    digest = _imp.source_hash(int.from_bytes(MAGIC, "little"), source)
    return MAGIC + CHECKED_HASH + digest + marshal.dumps(code)


def meaning(value: object) -> object:
    """A comparable form of code. `==` on code objects compares columns, and fails on a NaN."""
    if isinstance(value, type(meaning.__code__)):
        return [meaning(getattr(value, f"co_{name}", None)) for name in MEANINGFUL.split()]
    if isinstance(value, tuple):
        return tuple(map(meaning, value))
    return type(value), value if isinstance(value, (frozenset, int, str, bytes)) else repr(value)


def runs_other_code(pyc: bytes, source: bytes, level: int) -> bool:
    """Whether this Python would accept the pyc's format, and get other code than the source's."""
    if not pyc.startswith(MAGIC):
        return False
    try:
        code = compile(source, "", "exec", dont_inherit=True, optimize=level)
        return meaning(marshal.loads(pyc[16:])) != meaning(code)
    except MemoryError:
        raise
    except Exception:
        return True


if __name__ == "__main__":
    asked, calls = marshal.loads(sys.stdin.buffer.read())
    function = {"build": build, "runs_other_code": runs_other_code}[asked]
    answers = [function(*call) for call in calls]  # type: ignore[operator]
    sys.stdout.buffer.write(b"\0answer\0" + marshal.dumps(answers, 2))
