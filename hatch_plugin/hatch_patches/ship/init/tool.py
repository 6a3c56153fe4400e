"""How a project is to install this tool."""

from __future__ import annotations

import json
import os
import re
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging.requirements import InvalidRequirement, Requirement

from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import normalized
from hatch_patches.releases.urls import public

NAME = "hatch-patches"
MARKER_NAME = "patches-guard"
"""The distribution that the marker's folder builds."""
_HINT = f"give --tool a git+https:// URL, a wheel's URL or path, a checkout's path, or {NAME}==X"


class Dependency(NamedTuple):
    """A development dependency. It has one of `versions`, `url` and `path`, at most."""

    name: str
    versions: str = ""
    url: str = ""
    path: Path | None = None
    """Absolute."""
    python: str = ""
    """The Python versions that it is for, as `>=3.10`; empty for all."""

    def relative_to(self, root: Path) -> str | None:
        """Its path as a clone has it too; None if it is not in the project."""
        if self.path and self.path.is_relative_to(top := root.resolve()):
            return self.path.relative_to(top).as_posix()
        return None

    def as_requirement(self, place: str | None = None) -> str:
        """In PEP 508's form. `place` stands for the name and the source."""
        url = self.path.as_uri() if self.path else self.url
        place = place or (f"{self.name} @ {url}" if url else self.name + self.versions)
        marker = re.sub(r"(\W+)(.+)", r" ; python_version \1 '\2'", self.python)
        return place + marker


def tool_from(spec: str) -> Dependency:
    """`spec` is a path, a URL or a requirement."""
    if spec and os.path.exists(path := os.path.expanduser(spec)):
        return Dependency(NAME, path=Path(path).resolve())
    try:
        requirement = Requirement(f"{NAME} @ {spec}" if re.match(r"[\w+]+://", spec) else spec)
    except InvalidRequirement:
        raise PatchesError(
            f"--tool {public(spec)!r} is no path, URL or requirement", _HINT
        ) from None
    if normalized(requirement.name) != NAME or requirement.marker or requirement.extras:
        raise PatchesError(f"--tool {public(spec)!r} is no path, and not plainly {NAME}", _HINT)
    if not requirement.url:
        return Dependency(NAME, versions=str(requirement.specifier))
    url = urlsplit(requirement.url)
    if url.scheme == "file":
        return tool_from(url2pathname(url.path))
    # A login or a token is one person's, and must not be committed. `git@` is everybody's.
    user = f"{url.username}@" if "ssh" in url.scheme and url.username else ""
    return Dependency(NAME, url=public(requirement.url).replace("://", f"://{user}", 1))


def tool_as_installed() -> Dependency:
    installed = distribution(NAME)
    if not (text := installed.read_text("direct_url.json")):
        return Dependency(NAME, versions=f"=={installed.version}")
    origin = json.loads(text)
    url = origin["url"]
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs.get('requested_revision') or vcs['commit_id']}"
    if folder := origin.get("subdirectory"):
        url += f"#subdirectory={folder}"
    try:
        return tool_from(url)
    except PatchesError:
        raise PatchesError(f"this tool was installed from {url}, which is gone", _HINT) from None
