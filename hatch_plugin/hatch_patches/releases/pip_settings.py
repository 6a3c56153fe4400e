"""Asks pip where it looks for packages, and how it gets there."""

from __future__ import annotations

import ast
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from hatch_patches.releases.links import Unavailable

_SECTIONS = ("global", "install", "download", ":env:")
"""Of pip's configuration; a later one overrides an earlier one."""


class Sources(NamedTuple):
    """Where to look for a package: URLs or paths."""

    indexes: tuple[str, ...] = ()
    find_links: tuple[str, ...] = ()
    comes_first: bool = False
    """Whether they override pip's own, as those in a requirements file do."""


def read_settings() -> dict[str, str]:
    """pip's settings from its files and variables, by the name of the option."""
    entries = re.findall(r"(?m)^([^.\s]+)\.([\w-]+)=(.*)$", _output("config", "list"))
    return {
        option: ast.literal_eval(value)
        for wanted in _SECTIONS
        for section, option, value in entries
        if section == wanted
    }


def sources_in(settings: Mapping[str, str]) -> Sources:
    find_links = tuple(settings.get("find-links", "").split())
    if settings.get("no-index", "").lower() in ("1", "true", "yes", "on", "y", "t"):
        return Sources((), find_links)
    index = settings.get("index-url") or _default_index()
    return Sources((index, *settings.get("extra-index-url", "").split()), find_links)


def _default_index() -> str:
    """Distributors build pip with their own, and only its help tells."""
    usage = _output("download", "--help")
    if default := re.search(r"(?s)--index-url <url>.*?\(default:?\s+(\w+://[^\s)]+)", usage):
        return default[1]
    raise Unavailable("pip does not tell its default index", "set PIP_INDEX_URL")


def _output(*arguments: str) -> str:
    plain = {"PIP_QUIET": "0", "PIP_REQUIRE_VIRTUALENV": "0", "NO_COLOR": "1", "COLUMNS": "500"}
    done = subprocess.run(
        [*_pip(), *arguments],
        env=os.environ | plain,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        said = " ".join((done.stderr or done.stdout).split())[:300]
        raise Unavailable(f"pip cannot tell its index: {said}", "`pip config list` must work")
    return done.stdout


@cache
def _pip() -> list[str]:
    """`uv tool install` leaves pip out of our environment, but Python itself carries one."""
    if find_spec("pip"):
        return [sys.executable, "-m", "pip"]
    if found := shutil.which("pip") or shutil.which("pip3"):
        return [found]
    spec = find_spec("ensurepip")
    for wheel in Path(spec.origin).parent.glob("_bundled/pip-*") if spec and spec.origin else ():
        return [sys.executable, str(wheel / "pip")]
    raise Unavailable("finding the index needs pip, and there is none", "put pip on PATH")
