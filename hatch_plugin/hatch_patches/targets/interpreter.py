"""Chooses the target interpreter, and asks it about itself."""

from __future__ import annotations

import marshal
import os
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from hatch_patches.in_target.probe import describe
from hatch_patches.model.errors import PatchesError

if TYPE_CHECKING:
    import subprocess

_SCRIPTS = os.path.join(os.path.dirname(os.path.dirname(__file__)), "in_target")
_VARIABLES = ("HATCH_PATCHES_PYTHON", "VIRTUAL_ENV", "CONDA_PREFIX")
_ISOLATION = ("PYTHONPATH", "PYTHONNOUSERSITE")
_HINT = "pass --python an interpreter or an environment's folder"
_TIMEOUT = 120

# Running the script as a file would put its folder on sys.path; `-c` puts the working one there.
_RUN_SCRIPT = """\
import sys
if sys.version_info < (3, 8): sys.exit("it is " + sys.version[:3] + "; 3.8 is the oldest supported")
if sys.path[:1] == [""]: del sys.path[0]
del sys.argv[0]
with open(sys.argv[0], "rb") as _: _ = compile(_.read(), sys.argv[0], "exec")
exec(_)
"""


class Interpreter(NamedTuple):
    executable: str
    variables: Mapping[str, str]
    """The whole environment for a child process."""
    version: tuple[int, int]
    prefix: str
    search_path: tuple[str, ...]
    extension_suffixes: tuple[str, ...]
    builtin_modules: frozenset[str]
    markers: dict[str, str]
    cache_tag: str
    pycache_prefix: str | None

    def command(self, script: str, *arguments: str) -> list[str]:
        """The command that runs `in_target/<script>.py`, writing no bytecode."""
        return _command(self.executable, script, *arguments)

    def call(
        self, function: str, calls: Sequence[tuple[object, ...]], script: str = "bytecode"
    ) -> list[Any]:
        """Calls a function of `in_target/<script>.py`, untouched by the user's settings."""
        if not calls:
            return []
        kept = {k: v for k, v in self.variables.items() if k[:6] != "PYTHON" or k == "PYTHONHOME"}
        command = self.command(script, function)
        command[1:1] = ["-S"]
        # Before 3.11, the order of a set in a pyc follows the hash seed.
        process = _start(command, {**kept, "PYTHONHASHSEED": "0"})
        return list(_answer(process, marshal.dumps(list(calls), 2)))


class Probe:
    """A question to the target interpreter, which it answers while the caller works on."""

    _own_path: ClassVar[list[str] | None] = None

    @classmethod
    def trust_this_process(cls) -> None:
        """For a process that has just started: if it is the target, it can answer for itself."""
        flags = sys.flags
        if not (flags.ignore_environment or flags.no_site or flags.no_user_site or sys._xoptions):
            cls._own_path = sys.path[0 if getattr(flags, "safe_path", False) else 1 :]

    def __init__(self, python: str | None, paths: Sequence[str], *, isolated: bool) -> None:
        if os.name != "posix":
            raise PatchesError("only Linux and macOS are supported", "run it in the container")
        self._executable = _choose(python)
        self._variables = {
            k: v for k, v in os.environ.items() if not isolated or k not in _ISOLATION
        }
        if paths:
            inherited = self._variables.get("PYTHONPATH")
            self._variables["PYTHONPATH"] = os.pathsep.join(filter(None, [*paths, inherited]))
        is_us = self._own_path and self._executable == sys.executable and not (paths or isolated)
        command = _command(self._executable, "probe")
        self._process = None if is_us else _start(command, self._variables)

    def result(self) -> Interpreter:
        answer: Any = (
            _answer(self._process, b"") if self._process else describe(self._own_path or [])
        )
        return Interpreter(self._executable, self._variables, **answer)

    def cancel(self) -> None:
        if self._process:
            with self._process:
                self._process.kill()


def _choose(python: str | None) -> str:
    named = [("--python", python), *((name, os.environ.get(name)) for name in _VARIABLES)]
    if python == "":
        raise PatchesError("--python is empty", _HINT)
    for origin, value in named:
        if not value:
            continue
        path = os.path.expanduser(value)
        candidates = [os.path.join(path, "bin", name) for name in ("python", "python3")]
        candidates.append(path)
        if os.sep not in path:
            candidates += [os.path.join(folder, path) for folder in os.get_exec_path()]
        for candidate in candidates:
            if os.path.isfile(candidate):
                return os.path.abspath(candidate)  # Resolving a link would leave the venv.
        raise PatchesError(f"{origin} names {value}, but no Python interpreter is there", _HINT)
    return sys.executable


def _command(executable: str, script: str, *arguments: str) -> list[str]:
    return [executable, "-B", "-c", _RUN_SCRIPT, os.path.join(_SCRIPTS, f"{script}.py"), *arguments]


def _start(command: list[str], variables: Mapping[str, str]) -> subprocess.Popen[bytes]:
    import subprocess

    pipe = subprocess.PIPE
    try:
        return subprocess.Popen(command, env=variables, stdin=pipe, stdout=pipe, stderr=pipe)
    except OSError as error:
        raise PatchesError(f"cannot run {command[0]}: {error.strerror}", _HINT) from None


def _answer(process: subprocess.Popen[bytes], question: bytes) -> Any:
    import subprocess

    with process:
        try:
            output, errors = process.communicate(question, _TIMEOUT)
        except subprocess.TimeoutExpired:
            output, errors = b"", f"no answer in {_TIMEOUT} s".encode()
        finally:
            process.kill()
    # A .pth file or sitecustomize may have printed something first.
    _, answered, answer = output.partition(b"\0answer\0")
    if not answered:
        said = errors.decode(errors="replace").strip().splitlines() or ["it gave no answer"]
        assert isinstance(process.args, list)
        raise PatchesError(f"cannot use {process.args[0]} as the target Python: {said[-1]}", _HINT)
    return marshal.loads(answer)
