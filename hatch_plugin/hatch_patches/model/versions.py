"""Questions about a version and a list of specifiers, of which any may match."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from packaging.specifiers import Specifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from hatch_patches.model.patch import normalized
from hatch_patches.model.problems import Problem, doubt

_PLACEHOLDER = "looks like the placeholder version of a source build"
_REBUILD = "build the package with its real version"


def published(version: str) -> str:
    """The version without the `+patched.<digest>` that a patched wheel has gained."""
    return re.sub(r"[+.]patched\.[0-9a-f]+$", "", version)


def in_range(specifiers: Sequence[str], version: str) -> bool:
    """Pre-releases and local versions count. Raises InvalidVersion if there is no telling."""
    version = published(version)
    if any(text in ("*", "", f"==={version}") for text in specifiers):
        return True
    return any(
        SpecifierSet(text).contains(Version(version), prereleases=True) for text in specifiers
    )


def is_above(specifiers: Sequence[str], version: str) -> bool:
    """Whether the specifiers admit some version that is lower than this one."""
    parsed = Version(published(version))
    return any(low < parsed and in_range(specifiers, str(low)) for low in _bounds(specifiers))


def is_left_out(specifiers: Sequence[str], version: str) -> bool:
    """Whether nothing but a `!=` keeps the version out."""
    sets = (SpecifierSet(text) for text in specifiers)
    wider = [",".join(str(one) for one in clauses if one.operator != "!=") for clauses in sets]
    return in_range(wider, version)


def impossible(specifiers: Sequence[str]) -> Iterator[tuple[str, str]]:
    """A message and a hint for each specifier of final releases that no version can meet."""
    for text in (text for text in specifiers if "," in text and "===" not in text):
        is_plain = all(bound == Version(bound.base_version) for bound in _named([text]))
        if is_plain and not any(in_range([text], str(low)) for low in _bounds([text])):
            yield f"no version can meet {text}", 'a comma means "and"; for "or", write a list'


def _bounds(specifiers: Sequence[str]) -> Iterator[Version]:
    """Versions at or just above each place where a stretch of admitted versions can start."""
    yield Version("0.dev0")
    for bound in _named(specifiers):
        yield bound
        yield Version(f"{bound.base_version}.0.0.0.1")


def _named(specifiers: Sequence[str]) -> Iterator[Version]:
    for clause in (clause for text in specifiers for clause in SpecifierSet(text)):
        with suppress(InvalidVersion):  # `===` takes any text.
            yield Version(clause.version.removesuffix(".*"))


def near_miss(name: str, version: str, specifiers: Sequence[str]) -> list[Problem]:
    """A doubt, if a version that is out of range was probably meant to be in it."""
    parsed = Version(published(version))
    near = [text for text in specifiers if in_range([text], parsed.base_version)]
    if any(b.is_prerelease and b.base_version == parsed.base_version for b in _named(near)):
        return []  # The author has drawn a line between this release's pre-releases.
    if parsed.is_prerelease and near:
        clauses = [_widened(Specifier(text), parsed) for text in near[0].split(",") if text]
        message = (
            f"{name} {version} is a pre-release just outside {near[0]}, which "
            f"{parsed.base_version} would meet"
        )
        return [_doubt(name, parsed, message, f'to include it, write "{",".join(clauses)}"')]
    if _is_placeholder(parsed):
        message = f"{name} {version} {_PLACEHOLDER}, so it misses {' or '.join(specifiers)}"
        return [
            _doubt(name, parsed, message, f'to include it, add "=={parsed.public}", or {_REBUILD}')
        ]
    return []


def placeholder_hit(name: str, version: str, specifier: str) -> list[Problem]:
    """A doubt, if a version meets an upper bound only because it is a placeholder."""
    if "<" in specifier and _is_placeholder(parsed := Version(published(version))):
        message = f"{name} {version} {_PLACEHOLDER}, so it meets {specifier}"
        return [_doubt(name, parsed, message, _REBUILD)]
    return []


def _doubt(name: str, version: Version, message: str, hint: str) -> Problem:
    about = f"{normalized(name)} {version.base_version}"
    hint += "; accepting this leaves the gate's answer as it is"
    return doubt("near-miss", about, None, None, message, hint)


def _widened(clause: Specifier, version: Version) -> str:
    """A clause that also lets in the pre-releases of the release that it lets in."""
    if clause.contains(version, prereleases=True):
        return str(clause)
    first = f"{version.base_version}.dev0"
    if clause.operator == "~=":
        return f">={first},=={'.'.join(map(str, Version(clause.version).release[:-1]))}.*"
    if clause.operator == "==":
        return f">={first},<={version.base_version}"
    return f">={first}" if clause.operator.startswith(">") else f"=={version.public}"


def _is_placeholder(version: Version) -> bool:
    """What version plugins answer when a checkout has no tags: 0.1.dev1+gabc, 0.0.0, 0+unknown."""
    untagged = version.is_devrelease and version.release in ((0, 1), (0, 1, 0), (0, 0, 1))
    return untagged or not any(version.release)
