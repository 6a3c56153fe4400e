"""From what the user names to releases, and from a release to its wheel on disk."""

from __future__ import annotations

import re
import shlex
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import parse_wheel_filename

from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import normalized
from hatch_patches.model.versions import in_range, published
from hatch_patches.releases.index import Index, has_locked_hash
from hatch_patches.releases.links import Link, Unavailable, suits
from hatch_patches.releases.lock_text import direct_pin
from hatch_patches.releases.pins import Pin
from hatch_patches.ship.wheel.setting import Setting

_USAGE = "name a release as in requests==2.28.2, or a .whl file; --id chooses among the patches"


def parse_wanted(text: str) -> Pin:
    """A word of the command line. For a requirement, the pin's `location` is the specifier."""
    try:
        if text.endswith(".whl") and not re.match(r"[\w.-]+(\[.*\])? *@|\w+://", text):
            path = Path(text).expanduser().absolute()
            name, version = parse_wheel_filename(path.name)[:2]
            if not path.is_file():
                raise PatchesError(f"there is no file {text}", _USAGE)
            return Pin(name, str(version), "wheel", text, wheel=Link(path.as_uri()))
        if re.match(r"[\w+]+://", text):
            return _only_a_wheel(direct_pin("", text, Path()))
        if text.endswith((".tar.gz", ".zip")) and "@" not in text:
            return _only_a_wheel(Pin("", "", "path", text))
        requirement = Requirement(text)
        marker = str(requirement.marker or "")
        if requirement.url:
            pin = _only_a_wheel(direct_pin(requirement.name, requirement.url, Path()))
            return pin._replace(marker=marker)
    except InvalidRequirement:
        raise PatchesError(f"{text!r} is neither a requirement nor a wheel", _USAGE) from None
    except ValueError as error:
        hint = "a wheel must keep the name that it was built with"
        raise PatchesError(f"{Link(text).filename} is not a wheel's name: {error}", hint) from None
    specifier = ",".join(sorted(published(str(clause)) for clause in requirement.specifier))
    return Pin(normalized(requirement.name), "", "unpinned", specifier, marker)


def _only_a_wheel(pin: Pin) -> Pin:
    if pin.origin != "wheel":
        message = f"{pin.location} is not a wheel, and building one would run its code"
        raise PatchesError(message, _how_to_build(pin), exit_code=1, code="sdist-only")
    return pin


def _how_to_build(pin: Pin) -> str:
    place = (
        pin.location if pin.origin != "git" or "+" in pin.location[:4] else f"git+{pin.location}"
    )
    return f"build it: pip wheel --no-deps {shlex.quote(place)}; then name that wheel"


def releases_for(wanted: Pin, setting: Setting, index: Index) -> list[Pin]:
    """For a requirement: what the setting has of it, or else the newest release that meets it."""
    if wanted.origin != "unpinned":
        return [wanted]
    known = [pin for pin in setting.pins_of([wanted.name]) if pin.version]
    with suppress(ValueError):  # An installed version need not follow PEP 440.
        if pins := [pin for pin in known if in_range([wanted.location], pin.version)]:
            return pins
    if exact := re.fullmatch(r"===?([^,*]+)", wanted.location):
        return [Pin(wanted.name, exact[1], marker=wanted.marker)]

    markers = setting.markers_for(wanted)
    versions = [
        release.version
        for release in index.listing(wanted.name).releases
        if any(_is_offered(link, markers) for link in release.links)
    ]
    if (newest := max(SpecifierSet(wanted.location).filter(versions), default=None)) is None:
        hint = "`pip index versions` lists the releases"
        raise Unavailable(f"no release meets {wanted.name}{wanted.location}", hint)
    return [Pin(wanted.name, str(newest), marker=wanted.marker)]


def _is_offered(link: Link, markers: Mapping[str, str] | None) -> bool:
    with suppress(InvalidSpecifier):
        if markers and not in_range([link.requires_python], markers["python_full_version"]):
            return False
    return not link.yanked


def require_a_release(pin: Pin) -> None:
    """Raises Unavailable for a pin that stands for no wheel."""
    if why := pin.why_no_release:
        hint = why[1] if pin.origin == "unpinned" else _how_to_build(pin)
        raise Unavailable(why[0], hint, code="not-a-release")


def fetch(pin: Pin, named: Collection[Pin], setting: Setting, index: Index) -> Path:
    """The wheel to start from. For a patched one that is not `named`, the published release."""
    require_a_release(pin)
    if pin.wheel and pin in named:
        return index.download(pin.wheel)
    markers = setting.markers_for(pin)
    try:
        path = index.wheel(pin, markers)
    except Unavailable as error:
        if pin.is_patched and pin.wheel:  # It may never have been published.
            with suppress(Unavailable):
                return index.download(pin.wheel)
        if error.code != "sdist-only":
            raise
        message = f"{pin.name} {pin.upstream_version}: {error.message}"
        raise Unavailable(message, error.hint, code=error.code) from None
    if markers and not pin.wheel and not suits(Link(path.absolute().as_uri()), markers):
        release = f"{pin.name}=={pin.upstream_version}"
        target = f"Python {markers['python_version']} on {markers['sys_platform']}"
        raise Unavailable(
            f"{release} has no wheel for {target} {markers['platform_machine']}",
            f"build it there: pip wheel --no-deps {release}; then name that wheel",
            code="sdist-only",
        )
    if not has_locked_hash(path, pin):
        message = f"{path.name} has none of the hashes that {setting} has for {pin.name}"
        raise Unavailable(message, "lock again, or name the wheel itself if you trust it")
    return path
