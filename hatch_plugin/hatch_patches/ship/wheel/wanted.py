"""From what the user names to releases, and from a release to its wheels on disk."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from hatch_patches.model.errors import PatchesError
from hatch_patches.model.versions import in_range, published
from hatch_patches.releases.destination import Destination
from hatch_patches.releases.errors import Unavailable
from hatch_patches.releases.finder import Releases
from hatch_patches.releases.locks.requirements import requirement_pin
from hatch_patches.releases.pins import Pin, direct_pin
from hatch_patches.releases.urls import is_missing, public
from hatch_patches.ship.wheel.from_sdist import build_wheel

_USAGE = "name a release as in requests==2.28.2, or a .whl file; --id chooses among the patches"


def parse_wanted(text: str) -> Pin:
    """A word of the command line."""
    is_file = text.endswith((".whl", ".tar.gz", ".tgz", ".tar.bz2", ".zip"))
    try:
        if re.match(r"[\w+]+://", text) or (is_file and not re.match(r"[\w.-]+(\[.*\])? *@", text)):
            pin = direct_pin("", text, Path())
        else:
            pin = requirement_pin(Requirement(text), Path())
    except InvalidRequirement:
        raise PatchesError(
            f"{public(text)!r} is neither a requirement nor a wheel", _USAGE
        ) from None
    except ValueError as error:
        raise PatchesError(str(error), _USAGE) from None
    if pin.origin in ("git", "path", "url"):
        message = f"{pin.location} is neither a wheel nor an sdist"
        raise PatchesError(message, _how_to_build(pin), exit_code=1, code="not-a-release")
    if any(is_missing(file.url) for file in pin.files):
        raise PatchesError(f"there is no file {pin.location}", _USAGE)
    return pin


def _how_to_build(pin: Pin) -> str:
    is_bare_git = pin.origin == "git" and "+" not in pin.location[:4]
    place = f"git+{pin.location}" if is_bare_git else pin.location
    return f"build it: pip wheel --no-deps {shlex.quote(place)}; then name that wheel"


def pins_for(wanted: Pin, destination: Destination) -> list[Pin]:
    """For a requirement: what the project has of it, or else the newest release that meets it."""
    if wanted.files:
        return [wanted]
    specifier = f"=={published(wanted.version)}" if wanted.version else wanted.location
    pins = []
    with suppress(ValueError):  # A version need not follow PEP 440.
        known = (pin for pin in destination.pins_of([wanted.name]) if pin.version)
        pins = [pin for pin in known if in_range([specifier], pin.version)]
    if not pins and wanted.version:
        known_pin = destination.releases.pin(wanted.name, wanted.version)
        pins = [known_pin if known_pin.files or known_pin.record is not None else wanted]
    pins = pins or [destination.releases.newest(wanted.name, specifier)]
    marker, extras = wanted.marker, wanted.extras
    return [
        pin._replace(marker=pin.marker or marker, extras=tuple(sorted({*pin.extras, *extras})))
        for pin in pins
    ]


def require_a_release(pin: Pin) -> None:
    """Raises Unavailable for a pin that stands for no wheel or sdist."""
    if why := pin.why_no_release:
        hint = why[1] if pin.origin == "unpinned" else _how_to_build(pin)
        raise Unavailable(why[0], hint, code="not-a-release")


def source_wheels(
    pins: Sequence[Pin], releases: Releases, scratch: Path, may_build: bool
) -> list[Path]:
    """The wheels to start from. Raises Unavailable."""
    found = (path for pin in pins for path in _wheels_of(pin, releases, scratch, may_build))
    return list(dict.fromkeys(found))


def _wheels_of(pin: Pin, releases: Releases, scratch: Path, may_build: bool) -> list[Path]:
    """A patched pin starts from all of its own, if they are at hand."""
    require_a_release(pin)
    if pin.is_patched and (own := releases.fetch_patched(pin)):
        return own
    # One wheel that is named or locked is the one meant, whatever platform it is for.
    path = releases.fetch(pin, to_install=pin.origin != "wheel")
    if path.suffix == ".whl":
        return [path]
    if not may_build:
        target = releases.origins.target_for(pin)
        message = f"{pin.name} {pin.upstream_version} has no wheel for {target}, only an sdist"
        hint = "pass --allow-build to build it, which runs its code"
        raise Unavailable(message, hint, code="sdist-only")
    return [build_wheel(path, pin, releases, scratch)]
