"""Lists and downloads releases through pip, so that the user's index and credentials hold."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from packaging.tags import Tag, sys_tags
from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from hatch_patches.model.errors import PatchesError

_LINK = re.compile(r"(?:Found link|Skipping link:.*?:|Link requires .*?:) (\w+://\S*[^\s,])")
# These settings are about what may be installed, and would hide or refuse releases.
_SETTINGS = {"PIP_CONSTRAINT": os.devnull, "PIP_REQUIRE_HASHES": "0", "PIP_REQUIRE_VIRTUALENV": "0"}
_PIP_HINT = "`pip download` must work for it: check the name, and pip's index and credentials"


class Unavailable(Exception):
    """Why a release cannot be had."""


class Release(NamedTuple):
    package: str
    version: Version
    url: str = ""
    """Of one of its wheels; empty if it has none."""
    tag: Tag | None = None

    @property
    def filename(self) -> str:
        return _filename(self.url)


def _filename(url: str) -> str:
    return unquote(urlsplit(url).path.rpartition("/")[2])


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
    raise PatchesError("`matrix` needs pip, and found none", "put pip on PATH")


def _download(folder: str, *arguments: str) -> str:
    """Runs `pip download`, and returns its errors. A wheel's metadata is read, never built."""
    flags = ["--no-deps", "--only-binary=:all:", "--ignore-requires-python", "--no-input"]
    flags += ["--no-cache-dir", "--disable-pip-version-check", "--no-color", "--dest", folder]
    done = subprocess.run(
        [*_pip(), "download", *flags, *arguments],
        env=os.environ | _SETTINGS,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    lines = done.stderr.strip().splitlines()
    return next((line for line in lines if line.startswith("ERROR")), "".join(lines[-1:]))[:300]


@cache
def _native_tags() -> frozenset[Tag]:
    return frozenset(sys_tags())


def _preference(release: Release) -> tuple[bool, ...]:
    """A release's wheels nearly always hold the same code. Take the one most like an image's."""
    if (tag := release.tag) is None:
        return ()
    return tag in _native_tags(), "linux" in tag.platform, tag.interpreter[:3] in ("py3", "cp3")


def list_releases(package: str) -> tuple[list[Release], list[str]]:
    """Every release, oldest first; and the indexes that did not answer."""
    # pip lists only releases that it could install here. Its log names every file that it saw.
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "log")
        error = _download(scratch, "--log", str(file), f"{package}==0+no.such.release")
        log = file.read_text(errors="replace") if file.exists() else ""
    files = []
    for url in _LINK.findall(log):
        with suppress(ValueError):  # Not a distribution's file name.
            if _filename(url).endswith(".whl"):
                name, version, _, tags = parse_wheel_filename(_filename(url))
                files += [Release(name, version, url, tag) for tag in sorted(tags, key=str)]
            else:
                files.append(Release(*parse_sdist_filename(_filename(url))))
    best = {r.version: r for r in sorted(files, key=_preference) if r.package == package}
    failures = re.findall(r"Could not fetch URL (?!\S+ 404 )(.*?)(?: - skipping)?$", log, re.M)
    if not best:
        said = failures[0] if failures else "" if "No matching distribution" in log else error
        cause = f": {said}" if said else ""
        raise Unavailable(f"pip finds no release of {package}{cause}\nhint: {_PIP_HINT}")
    return [best[version] for version in sorted(best)], failures


def cached_path(release: Release) -> Path:
    """Two indexes, or two builds into one folder, can give different files one name."""
    url = urlsplit(release.url)
    identity = f"{url.hostname} {url.port} {url.path}"
    with suppress(OSError):
        if url.scheme == "file":
            identity += f" {os.stat(unquote(url.path)).st_mtime_ns}"
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    key = hashlib.sha256(identity.encode()).hexdigest()[:16]
    return home / "hatch-patches" / "wheels" / key / release.filename


def fetch(release: Release) -> Path:
    """The release's wheel, from the cache if it is there. Raises Unavailable."""
    if (tag := release.tag) is None:
        raise Unavailable("it has no wheel, and building one would run its code")
    path = cached_path(release)
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        implementation = tag.interpreter.rstrip("0123456789_")
        python = tag.interpreter.removeprefix(implementation).replace("_", "") or "3"
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            error = _download(
                scratch,
                *("--implementation", implementation, "--python-version", python),
                *("--abi", tag.abi, "--platform", tag.platform),
                f"{release.package}==={release.version}",
            )
            wheel = next(Path(scratch).glob("*.whl"), None)
            if wheel is None:
                raise Unavailable(f"pip could not fetch {release.filename}: {error}")
            wheel.replace(path)
    return path
