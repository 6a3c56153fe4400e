"""Runs the scripts of `in_target/` in a target interpreter."""

from __future__ import annotations

import marshal
import os
from _thread import get_ident
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from hatch_patches.model.errors import PatchesError, out_of_memory
from hatch_patches.targets.interpreter import Interpreter

if TYPE_CHECKING:
    from hatch_patches.children import Child

SCRIPTS = os.path.join(os.path.dirname(os.path.dirname(__file__)), "in_target")
PYTHON_HINT = "pass --python an interpreter or an environment's folder"
_TIMEOUT = 120
_SIGKILL = 9
_waiting: dict[tuple[int, str, str], Child] = {}
"""By thread, interpreter and script."""

# Running the script as a file would put its folder on sys.path; `-c` puts the working one there.
_RUN_SCRIPT = """\
import sys
if sys.version_info < (3, 8): sys.exit("it is " + sys.version[:3] + "; 3.8 is the oldest supported")
if sys.path[:1] == [""]: del sys.path[0]
del sys.argv[0]
with open(sys.argv[0], "rb") as _: _ = compile(_.read(), sys.argv[0], "exec")
exec(_)
"""


def call(
    interpreter: Interpreter,
    function: str,
    calls: Sequence[tuple[object, ...]],
    script: str = "bytecode",
) -> list[Any]:
    """Calls a function of `in_target/<script>.py` with each of `calls` as its arguments."""
    if not calls:
        return []
    key = get_ident(), interpreter.executable, script
    process = _waiting.pop(key, None) or _bare(interpreter, script)
    return list(answer_of(process, marshal.dumps((function, list(calls)), 2)))


@contextmanager
def compiler_ready(interpreter: Interpreter) -> Iterator[None]:
    """Starts the process for the block's first `call` now, so that it is up when that comes."""
    key = get_ident(), interpreter.executable, "bytecode"
    with _bare(interpreter, "bytecode") as _waiting[key]:
        try:
            yield
        finally:
            _waiting.pop(key, None)


def _bare(interpreter: Interpreter, script: str) -> Child:
    """A script's process, without site-packages or the user's settings."""
    from hatch_patches.children import without_python_settings

    command = script_command(interpreter.executable, script)
    command.insert(1, "-S")
    return start(command, without_python_settings(interpreter.variables))


def script_command(executable: str, script: str, *arguments: str) -> list[str]:
    """The command that runs `in_target/<script>.py`, writing no bytecode."""
    return [executable, "-B", "-c", _RUN_SCRIPT, os.path.join(SCRIPTS, f"{script}.py"), *arguments]


def start(command: list[str], variables: Mapping[str, str]) -> Child:
    # These are slow to import, and a run on our own interpreter may never need them.
    from subprocess import PIPE

    from hatch_patches.children import Child

    try:
        return Child(command, variables, stdin=PIPE, stdout=PIPE, stderr=PIPE)
    except OSError as error:
        raise PatchesError(f"cannot run {command[0]}: {error.strerror}", PYTHON_HINT) from None


def answer_of(process: Child, question: bytes) -> Any:
    from subprocess import TimeoutExpired

    with process:
        try:
            output, errors = process.communicate(question, _TIMEOUT)
        except TimeoutExpired:
            output, errors = b"", f"no answer in {_TIMEOUT} s".encode()
    # A .pth file or sitecustomize may have printed something first.
    _, answered, answer = output.partition(b"\0answer\0")
    if not answered:
        said = errors.decode(errors="replace").strip().splitlines() or ["it gave no answer"]
        assert isinstance(process.args, list)
        # The kernel kills the process that takes a container over its limit.
        was_killed = process.returncode == -_SIGKILL and not errors
        if was_killed or said[-1].startswith("MemoryError"):
            raise out_of_memory(f"the target Python, {process.args[0]},")
        raise PatchesError(
            f"cannot use {process.args[0]} as the target Python: {said[-1]}", PYTHON_HINT
        )
    return marshal.loads(answer)
