"""What the readers of the lock formats share."""

from __future__ import annotations

import re
from pathlib import Path
from urllib.parse import urldefrag

from packaging.utils import parse_wheel_filename

from hatch_patches.model.errors import PatchesError
from hatch_patches.model.keys import BadValue
from hatch_patches.model.patch import normalized
from hatch_patches.patchfiles.document import read_limited
from hatch_patches.releases.links import Link
from hatch_patches.releases.pins import Pin
from hatch_patches.syntax.encoding import detect

_MAX_LOCK_MIB = 64


def bad_lock(place: object, message: str, hint: str = "mend it, or lock again") -> PatchesError:
    return PatchesError(f"{place} {message}", hint, code="bad-lock")


def read_text(file: Path) -> str:
    """The text, with plain line ends. Raises PatchesError."""
    try:
        data = read_limited(file, _MAX_LOCK_MIB)
    except BadValue as bad:
        raise bad_lock(file, bad.message, "check its name and permissions") from None
    text = re.sub(r"\r+\n|\r", "\n", detect(data).decode(data, "replace"))
    if "\0" in text:
        raise bad_lock(file, "is binary, or UTF-16 with no byte order mark", "save it as UTF-8")
    if marker := re.search(r"(?m)^<{7} ", text):
        line = text.count("\n", 0, marker.start()) + 1
        raise bad_lock(f"{file}:{line}", "has a merge conflict marker", "finish the merge")
    return text


def direct_pin(name: str, place: str, folder: Path, *, is_git: bool = False) -> Pin:
    """A pin to a URL, or to a path from `folder`. Raises ValueError for a wheel's bad name."""
    shown = re.sub(r"(?<=://)[^/]*@", "", place)
    if is_git or re.match(r"(git|hg|svn|bzr)[+@]|git:", place):
        return Pin(normalized(name), "", "git", shown)
    path = re.sub(r"^file:(?!/)", "", urldefrag(place).url)
    link = Link(path if re.match(r"\w+:/", path) else (folder / path).absolute().as_uri())
    if link.filename.endswith(".whl"):
        package, version = parse_wheel_filename(link.filename)[:2]
        return Pin(package, str(version), "wheel", shown, wheel=link)
    return Pin(normalized(name), "", "path" if link.local_path else "url", shown)
