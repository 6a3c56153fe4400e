"""Finds the last release of a provider that had an old form, and so the release that broke it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from hatch_patches.diagnose.fix.history.release import Release
from hatch_patches.releases.errors import Unavailable, Unreachable
from hatch_patches.releases.finder import Releases
from hatch_patches.targets.installed import Installed


class Break(NamedTuple):
    old: Release
    """The last release with the old form."""
    new: Release
    """The installed one."""
    specifier: str
    """The releases that lack the old form, such as `>=4.0`."""


class History:
    """Without `releases`, it knows only what is installed. Raises Unreachable."""

    def __init__(
        self, releases: Releases | None = None, progress: Callable[[str], None] = lambda line: None
    ) -> None:
        self.learned: list[str] = []
        """Sentences for the user, whether or not a patch is written."""
        self._releases, self._progress = releases, progress
        self._archives = ExitStack()
        self._read: dict[tuple[str, str], Release] = {}
        self._versions: dict[str, list[Version]] = {}
        self._last_good: dict[str, Version] = {}

    def close(self) -> None:
        self._archives.close()

    @property
    def pin(self) -> str:
        """The requirements under which none of the reported breaks would occur."""
        return " ".join(f"{name}<={version}" for name, version in self._last_good.items())

    def installed(self, files: Installed) -> Release:
        key, paths = (files.name, "installed"), set(files.original_paths())
        return self._read.setdefault(
            key, Release(files.name, files.version, paths, files.original, files.python)
        )

    def last_with(self, files: Installed, has: Callable[[Release], object]) -> Break | None:
        """None unless the installed release lacks the form, and an earlier one has it."""
        new = self.installed(files)
        if not self._releases or has(new) or not (published := self._published(files)):
            return None
        versions = [version for version in published if version < Version(files.version)]
        lacking = len(versions)
        for having in _ever_older(versions):
            if has(self._release(files, versions[having])):
                break
            lacking = having
        else:
            return None
        while lacking - having > 1:
            middle = (having + lacking) // 2
            if has(self._release(files, versions[middle])):
                having = middle
            else:
                lacking = middle
        last, first = versions[having], [*versions, Version(files.version)][lacking]
        # A release between the two, which is yanked or has no wheel, may lack the form as well.
        earlier = self._releases.versions_before(files.name, first)
        is_next = not any(version > last and not version.is_prerelease for version in earlier)
        specifier = f">={first.public}" if is_next else f">{last.public}"
        return Break(self._release(files, last), new, specifier)

    def report(self, found: Break, form: str) -> None:
        """Tells the user of a break that the code has run into."""
        old, last = found.old, Version(found.old.version)
        self._last_good[old.name] = min(last, self._last_good.get(old.name, last))
        self.learn(f"{old.name}{found.specifier} broke it: {old} is the last release with {form}")

    def report_newer(self, files: Installed, line: str) -> None:
        """Says so if the broken package's latest release has dropped the line that fails."""
        latest = max(self._published(files), default=None)
        if latest and latest > Version(files.version):
            newer = self._release(files, latest)
            sources = (newer.read(path) or b"" for path in newer.paths if path.endswith(".py"))
            if not any(line.encode() in source for source in sources):
                self.learn(f"{newer} is out, and lacks the line that fails: try upgrading first")

    def learn(self, sentence: str) -> None:
        if sentence not in self.learned:
            self.learned.append(sentence)

    def _published(self, files: Installed) -> list[Version]:
        """The final releases that have a wheel, if the index's package is the installed one."""
        if self._releases and files.name not in self._versions:
            self._versions[files.name] = []
            try:
                versions = self._releases.versions(files.name, wheels_only=True)
                if any(version != Version(files.version) for version in versions):
                    self._check(self._releases, files)
                    self._versions[files.name] = [v for v in versions if not v.is_prerelease]
            except Unreachable:
                raise
            except (Unavailable, InvalidVersion) as error:
                why = str(error).splitlines()[0]
                self.learn(f"the other releases of {files.name} are not searched: {why}")
        return self._versions.get(files.name, [])

    def _check(self, releases: Releases, files: Installed) -> None:
        """Another package of the same name must lend no code. Raises Unavailable."""
        self._progress(f"comparing {files.name} {files.version} with the index's")
        try:
            with releases.open_published(files):
                pass
        except Unreachable as error:  # The index has just answered, so the files differ.
            raise Unavailable(error.message) from None

    def _release(self, files: Installed, version: Version) -> Release:
        assert self._releases
        key = files.name, str(version)
        if key not in self._read:
            self._progress(f"reading {files.name} {version}")
            found = self._archives.enter_context(self._releases.open(self._releases.pin(*key)))
            self._read[key] = Release(*key, found.paths, found.original, files.python)
        return self._read[key]


def _ever_older(versions: Sequence[Version]) -> Iterator[int]:
    """The places of the releases to try. A form lasts for some series, so each series gets one
    try, and after the first few they are tried at growing distances."""
    ends = sorted({version.release[:2]: at for at, version in enumerate(versions)}.values())
    back = 1
    while back < len(ends):
        yield ends[-back]
        back += 1 + back // 3
    yield from dict.fromkeys([*ends[:1], 0]) if ends else ()
