"""The environment that uv or pipx makes to run a tool in, and the Python that lies past it."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hatch_patches.targets.environment import Environment

_RECEIPTS = ("pipx_metadata.json", "uv-receipt.toml")
_TOOLS = ("hatch-patches", "pipx", "pip", "setuptools", "wheel")
_REQUIRED = re.compile(rb"(?im)^Requires-Dist:[ \t]*([\w.-]+)(?!.*\bextra\b)")


def is_tool_environment(prefix: str) -> bool:
    """Whether `uvx`, `uv tool install`, `pipx run` or `pipx install` has made this folder."""
    # uvx leaves no receipt, but only it keeps environments among the archives of uv's cache.
    parent = os.path.basename(os.path.dirname(os.path.realpath(prefix)))
    if parent.startswith("archive-v"):
        return os.path.exists(os.path.join(prefix, "pyvenv.cfg"))
    return any(os.path.exists(os.path.join(prefix, receipt)) for receipt in _RECEIPTS)


def path_past_tools() -> list[str]:
    """The folders of PATH, without those of tool environments."""
    return [
        folder
        for folder in os.get_exec_path()
        if not is_tool_environment(os.path.dirname(os.path.abspath(folder)))
    ]


def python_past_tools(command: str | None) -> str | None:
    """What `command` names on that PATH; for None, the first Python there."""
    for folder in path_past_tools():
        for name in [command] if command else ["python3", "python"]:
            candidate = os.path.join(folder, name)
            if os.path.isfile(candidate) and os.access(candidate, os.X_OK):
                return os.path.abspath(candidate)
    return None


def installed_for_the_tool(environment: Environment) -> set[str]:
    """The names of the distributions that are there only so that `patches` can run."""
    names: set[str] = set()
    waiting = list(_TOOLS)
    while waiting:
        distribution = environment.find([waiting.pop()])
        if distribution and distribution.name not in names:
            names.add(distribution.name)
            waiting += [name.decode() for name in _REQUIRED.findall(distribution.metadata)]
    return names
