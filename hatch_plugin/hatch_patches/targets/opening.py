"""Opens the environment that the user's options name."""

from __future__ import annotations

import os
from collections.abc import Container, Sequence
from typing import TYPE_CHECKING

from hatch_patches.model.errors import PatchesError
from hatch_patches.targets.probe import Probe
from hatch_patches.targets.tool_environment import installed_for_the_tool

if TYPE_CHECKING:
    from hatch_patches.targets.environment import Environment

StrPath = str | os.PathLike[str]


class Opening:
    """Starts the target interpreter at once, so that it works while patch files are read."""

    def __init__(self, python: StrPath | None, paths: Sequence[StrPath], isolated: bool) -> None:
        self._paths = [os.path.abspath(os.path.expanduser(path)) for path in paths]
        for given, path in zip(paths, self._paths, strict=True):
            if not os.fspath(given) or not os.path.isdir(path) or os.pathsep in path:
                raise PatchesError(
                    f"--path {os.fspath(given)!r} is not a folder that Python can search",
                    "name the folder that `pip install --target` filled, one per --path",
                )
        executable = None if python is None else os.fspath(python)
        self._is_named = bool(executable or paths or os.environ.get("HATCH_PATCHES_PYTHON"))
        self._isolated = isolated
        self._environment: Environment | None = None
        self._probe = Probe(executable, self._paths, isolated=isolated)

    def __enter__(self) -> Opening:
        return self

    def __exit__(self, *_: object) -> None:
        self._probe.cancel()

    def environment(self, packages: Sequence[str] = ()) -> Environment:
        """The target. Unless it is named, the `packages` of the first call bear on the choice."""
        self._environment = self._environment or self._choose(packages)
        return self._environment

    def _choose(self, packages: Sequence[str]) -> Environment:
        from hatch_patches.targets.environment import Environment

        chosen = Environment(self._probe.result(), self._paths)
        if python := self._past_the_tool(chosen, packages):
            return self._open(python)
        if self._is_named or not Probe.is_command or not (python := _projects_python(chosen)):
            return chosen
        # That the tool itself needs idna is no sign that a patch for idna means its environment.
        tools = () if self._probe.named else installed_for_the_tool(chosen)
        if self._is_meant(chosen, packages, but=tools):
            if not self._probe.named and packages:
                self._refuse_to_guess(chosen, python, packages)
            return chosen
        venv = self._open(python)
        return venv if not packages or self._is_meant(venv, packages) else chosen

    def _refuse_to_guess(self, own: Environment, python: str, packages: Sequence[str]) -> None:
        """Stops if the project's environment has a package too, and ours was never patched."""
        if {own.target([name]) for name in packages}.intersection(own.holders()):
            return
        try:
            venv = self._open(python)
        except PatchesError:
            return  # It was made on another machine, and copied into an image.
        if shared := [name for name in packages if own.target([name]) and venv.target([name])]:
            raise PatchesError(
                f"{shared[0]} is installed in {own}, which runs `patches`, and in {venv}",
                "activate the one that you mean, or name it with --python",
            )

    def _open(self, python: str) -> Environment:
        from hatch_patches.targets.environment import Environment

        self._probe = Probe(python, self._paths, isolated=self._isolated, past_tools=True)
        return Environment(self._probe.result(), self._paths)

    def _is_meant(
        self, one: Environment, packages: Sequence[str], but: Container[str] = ()
    ) -> bool:
        """Whether it has one of the packages; with none to go by, is activated or patched."""
        if packages:
            return any(one.target([name]) for name in packages if name not in but)
        return bool(self._probe.named or one.holders())

    def _past_the_tool(self, chosen: Environment, packages: Sequence[str]) -> str | None:
        """The Python that is meant, if `chosen` is only where uvx or pipx runs the tool."""
        if not (python := self._probe.python_past_the_tool()):
            return None
        # A program that calls the API may be another tool, which means its own environment.
        names = packages if packages and Probe.is_command else chosen.names
        found = {copy.name for name in names if (copy := chosen.target([name]))}
        # Every interpreter finds what is in --path, so that is no reason to pass over a named one.
        if found - installed_for_the_tool(chosen) and not (self._paths and self._probe.named):
            return None
        return python if self._probe.named else _projects_python(chosen) or python


def _projects_python(chosen: Environment) -> str | None:
    """The interpreter of the project's environment, unless that is the one chosen."""
    from hatch_patches.targets.project import find_project  # Not before the probe has started.

    venv = find_project().venv
    if venv is None or venv.samefile(chosen.interpreter.prefix):
        return None
    return os.path.abspath(venv / "bin" / "python")


def open_environment(
    python: StrPath | None = None,
    paths: Sequence[StrPath] = (),
    packages: Sequence[str] = (),
    *,
    isolated: bool = False,
) -> Environment:
    with Opening(python, paths, isolated) as opening:
        return opening.environment(packages)
