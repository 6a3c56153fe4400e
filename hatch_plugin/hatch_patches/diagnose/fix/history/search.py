"""Finds the last release of a provider that had an old form, and so the release that broke it."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from hatch_patches.checks.postmortem import Raised
from hatch_patches.diagnose.fix.history.release import Release
from hatch_patches.plan.originals import Originals
from hatch_patches.plan.workspace import Workspace
from hatch_patches.releases.errors import Unavailable, Unreachable
from hatch_patches.releases.finder import Releases
from hatch_patches.targets.installed import Installed

_MAX_MEGABYTES = 300
Test = Callable[[Release], object]


class Break(NamedTuple):
    old: Release
    """The last release with the old form."""
    new: Release
    """The installed one."""
    specifier: str
    """The releases that lack the old form, such as `>=4.0`. Empty if they are not proved: then
    a release after `old` may have had it too."""


class History:
    """Without `releases`, it knows only what is installed. Raises Unreachable."""

    def __init__(
        self, releases: Releases | None = None, progress: Callable[[str], None] = lambda line: None
    ) -> None:
        self.releases, self.progress = releases, progress
        self.learned: list[str] = []
        """Sentences for the user, whether or not a patch is written."""
        self.last_good: dict[str, Version] = {}
        """For each provider, the last release that its source shows to be before the breaks."""
        self._archives = ExitStack()
        self._read: dict[tuple[str, str], Release] = {}
        self._versions: dict[str, list[Version]] = {}
        self._breaks: dict[str, tuple[Break, str]] = {}

    def close(self) -> None:
        self._archives.close()

    def installed(self, files: Installed) -> Release:
        if (key := (files.name, "")) not in self._read:
            self._read[key] = Release(Workspace(Originals.of(files)), files.name, files.version)
        return self._read[key]

    def last_with(self, files: Installed, has: Test, may_have: Test) -> Break | None:
        """None unless the installed release lacks the form, and an earlier one has it.

        `may_have` says whether a release may have the form though its source does not show it.
        """
        new = self.installed(files)
        if not self.releases or has(new):
            return None

        def had(version: Version) -> object:
            return has(self._release(files, version))

        versions, installed = self.others(files, operator.lt), Version(files.version)
        lacking = installed
        for having in ever_older(versions):
            if had(having):
                last, first = boundary(versions, having, lacking, had)
                is_proved = first == installed or not may_have(self._release(files, first))
                specifier = self.specifier(files.name, last, first) if is_proved else ""
                return Break(self._release(files, last), new, specifier)
            lacking = having
        return None

    def specifier(self, name: str, last: Version, first: Version) -> str:
        """For the releases after `last`, of which `first` is the earliest that was looked at."""
        assert self.releases
        # One between the two may lack the form too: yanked, with no wheel, or not on this index.
        earlier = self.releases.versions_before(name, first)
        is_next = not any(version > last and not version.is_prerelease for version in earlier)
        return f">={first.public}" if is_next and _follows(first, last) else f">{last.public}"

    def report(self, raised: Raised, found: Break, form: str) -> None:
        """Notes the break that explains an exception."""
        self._breaks.setdefault(str(raised), (found, form))

    def break_behind(self, raised: Raised) -> Break | None:
        return self._breaks.get(str(raised), (None, ""))[0]

    def confirm(self, failures: Iterable[Raised]) -> None:
        """Tells the user of the breaks behind these exceptions. Others were caught and harmless."""
        for found, form in filter(None, (self._breaks.get(str(raised)) for raised in failures)):
            old, last = found.old, Version(found.old.version)
            if found.specifier:
                self.last_good[old.name] = min(last, self.last_good.get(old.name, last))
                self.learn(
                    f"{old.name}{found.specifier} broke it: {old} is the last release with {form}"
                )

    def report_newer(self, files: Installed, code: str) -> None:
        """Says so if the broken package's latest release has dropped the code that fails."""
        with suppress(Unavailable):  # It is only advice, and no patch rests on it.
            for latest in self.others(files, operator.gt)[-1:]:
                if not (newer := self._release(files, latest)).library.mentions(code):
                    self.learn(f"{newer} is out, and no longer has the code that fails: try that")

    def learn(self, sentence: str) -> None:
        if sentence not in self.learned:
            self.learned.append(sentence)

    def others(
        self, files: Installed, compare: Callable[[Version, Version], bool]
    ) -> list[Version]:
        """The earlier or the later final releases that have a wheel, oldest first."""
        if self.releases and files.name not in self._versions:
            self._versions[files.name] = []
            try:
                self._versions[files.name] = _listed(self.releases, files)
            except Unreachable:
                raise
            except (Unavailable, InvalidVersion) as error:
                self.learn(
                    f"no other release of {files.name} is read: {str(error).splitlines()[0]}"
                )
        versions = self._versions.get(files.name, ())
        return [version for version in versions if compare(version, Version(files.version))]

    def _release(self, files: Installed, version: Version) -> Release:
        assert self.releases
        key = files.name, str(version)
        if key not in self._read:
            self.progress(f"reading {files.name} {version}")
            found = self._archives.enter_context(self.releases.open(self.releases.pin(*key)))
            self._read[key] = Release(
                Workspace(Originals.of(replace(found, python=files.python))), *key
            )
        return self._read[key]


def _listed(releases: Releases, files: Installed) -> list[Version]:
    """Raises Unavailable."""
    paths = map(files.distribution.locate, files.distribution.files)
    if sum(path.stat().st_size for path in paths if path.is_file()) > _MAX_MEGABYTES << 20:
        raise Unavailable(f"it is larger than {_MAX_MEGABYTES} MB")
    # The listing holds the installed release to its RECORD, so that no namesake lends code.
    listing = releases.listing(files.name)
    if Version(Version(files.version).public) not in listing:
        raise Unavailable(f"the index lacks {files.version}, so it may have another package")
    # A release is only read, so a wheel for another Python or platform will do.
    return [
        version
        for version, offered in listing.items()
        if not version.is_prerelease and any(file.tags and not file.yanked for file in offered)
    ]


def _follows(later: Version, earlier: Version) -> bool:
    """Whether it is the next number, as 1.2.4, 1.3 and 2.0 are after 1.2.3."""
    parts = [*earlier.release, 0]
    steps = ([*parts[:at], part + 1] for at, part in enumerate(parts))
    return any(Version(".".join(map(str, step))) == later for step in steps)


def _series_ends(versions: Sequence[Version]) -> list[Version]:
    return list({version.release[:2]: version for version in versions}.values())


def ever_older(versions: Sequence[Version]) -> Iterator[Version]:
    """The releases to try. A form lasts for some series, so each series gets one try, and after
    the first few they are tried at growing distances."""
    ends, back = _series_ends(versions), 1
    while back < len(ends):
        yield ends[-back]
        back += 1 + back // 3
    yield from dict.fromkeys([*ends[:1], *versions[:1]])


def boundary(
    versions: Sequence[Version], good: Version, bad: Version, is_good: Callable[[Version], object]
) -> tuple[Version, Version]:
    """The last good release and the next one. Most breaks come with a new series, so it bisects
    the series, and then tries the first release of the one that is left."""
    while between := [version for version in versions if good < version < bad]:
        ends = [end for end in _series_ends([*between, bad]) if end != bad]
        is_new_series = good.release[:2] != between[0].release[:2]
        choice = ends or (between[:1] if is_new_series else between)
        middle = choice[len(choice) // 2]
        good, bad = (middle, bad) if is_good(middle) else (good, middle)
    return good, bad
