"""Chooses the target interpreter, and asks it about itself."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from typing import Any, ClassVar

from hatch_patches.in_target.probe import describe
from hatch_patches.model.errors import PatchesError
from hatch_patches.targets.interpreter import Interpreter
from hatch_patches.targets.scripts import PYTHON_HINT, answer_of, script_command, start
from hatch_patches.targets.tool_environment import (
    is_tool_environment,
    path_past_tools,
    python_past_tools,
)

_VARIABLES = ("HATCH_PATCHES_PYTHON", "VIRTUAL_ENV", "CONDA_PREFIX")
_ISOLATION = ("PYTHONPATH", "PYTHONNOUSERSITE")


class Probe:
    """A question to the target interpreter, which it answers while the caller works on."""

    _own_path: ClassVar[list[str] | None] = None
    is_command: ClassVar[bool] = False

    @classmethod
    def trust_this_process(cls) -> None:
        """For a process that has just started: if it is the target, it can answer for itself."""
        cls.is_command = True
        flags = sys.flags
        if not (flags.ignore_environment or flags.no_site or flags.no_user_site or sys._xoptions):
            cls._own_path = sys.path[0 if getattr(flags, "safe_path", False) else 1 :]

    def __init__(
        self, python: str | None, paths: Sequence[str], *, isolated: bool, past_tools: bool = False
    ) -> None:
        if os.name != "posix":
            raise PatchesError("only Linux and macOS are supported", "run it in the container")
        self.named, self._executable = _choose(python)
        self._variables = {
            k: v for k, v in os.environ.items() if not isolated or k not in _ISOLATION
        }
        self._variables["HATCH_PATCHES_GUARD"] = "off"  # It would patch what we only look at.
        if past_tools:  # A check that starts `python` must not get the tool's.
            self._variables["PATH"] = os.pathsep.join(path_past_tools())
        if paths:
            inherited = self._variables.get("PYTHONPATH")
            self._variables["PYTHONPATH"] = os.pathsep.join(filter(None, [*paths, inherited]))
        is_us = self._own_path and self._executable == sys.executable and not (paths or isolated)
        command = script_command(self._executable, "probe")
        self._process = None if is_us else start(command, self._variables)

    def python_past_the_tool(self) -> str | None:
        """The Python that the user may mean, if the choice fell on a tool environment by chance.

        A user who gives a path means the environment chosen.
        """
        is_by_chance = self.named is None or not (os.sep in self.named or os.path.isdir(self.named))
        prefix = os.path.dirname(os.path.dirname(self._executable))
        if is_by_chance and is_tool_environment(prefix):
            return python_past_tools(self.named)
        return None

    def result(self) -> Interpreter:
        answer: Any = (
            answer_of(self._process, b"") if self._process else describe(self._own_path or [])
        )
        return Interpreter(self._executable, self._variables, **answer)

    def cancel(self) -> None:
        if self._process:
            self._process.__exit__(None, None, None)


def _choose(python: str | None) -> tuple[str | None, str]:
    """What the user has named, if anything, and the interpreter."""
    named = [("--python", python), *((name, os.environ.get(name)) for name in _VARIABLES)]
    if python == "":
        raise PatchesError("--python is empty", PYTHON_HINT)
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
                return path, os.path.abspath(candidate)  # Resolving a link would leave the venv.
        raise PatchesError(
            f"{origin} names {value}, but no Python interpreter is there", PYTHON_HINT
        )
    return None, sys.executable
