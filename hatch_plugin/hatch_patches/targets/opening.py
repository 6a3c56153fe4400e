"""Opens the environment that the user's options name."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from hatch_patches.model.errors import PatchesError
from hatch_patches.targets.probe import Probe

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
        self._probe = Probe(executable, self._paths, isolated=isolated)

    def __enter__(self) -> Opening:
        return self

    def __exit__(self, *_: object) -> None:
        self._probe.cancel()

    def environment(self) -> Environment:
        from hatch_patches.targets.environment import Environment

        return Environment(self._probe.result(), self._paths)


def open_environment(
    python: StrPath | None = None, paths: Sequence[StrPath] = (), *, isolated: bool = False
) -> Environment:
    with Opening(python, paths, isolated) as opening:
        return opening.environment()
