"""Lists, fetches and opens a project's releases. Every command that needs one asks here."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from packaging.metadata import parse_email
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from hatch_patches.model.versions import in_range
from hatch_patches.releases import cache
from hatch_patches.releases.archives import opened
from hatch_patches.releases.errors import Unavailable
from hatch_patches.releases.fetching import HINT, Downloads
from hatch_patches.releases.files import ReleaseFile
from hatch_patches.releases.gates import oldest_python
from hatch_patches.releases.origins import Origins
from hatch_patches.releases.pins import Lock, Pin
from hatch_patches.targets.archived import Archived
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.installed import Installed
from hatch_patches.targets.record import Record


class Releases:
    """Its methods raise Unavailable, and PatchesError for a bad lock or setting."""

    def __init__(self, environment: Environment | None = None, lock: Lock | None = None) -> None:
        """`lock` is one that the user has named, in place of the project's."""
        self.environment = environment
        self.origins = Origins(environment, lock)
        self._downloads = Downloads(self.origins)

    @property
    def lock(self) -> Lock | None:
        return self.origins.lock

    def pin(self, name: str, version: str) -> Pin:
        return self.origins.pin(name, version)

    def listing(self, name: str) -> dict[Version, list[ReleaseFile]]:
        """The files of each release on the package's own index, oldest first; at least one."""
        releases: dict[Version, list[ReleaseFile]] = {}
        for file in sorted(self._downloads.listing(name), key=lambda file: file.version):
            if not file.is_patched:
                releases.setdefault(file.version, []).append(file)
        if not releases:
            where = self._downloads.where(Pin(name, ""))
            raise Unavailable(f"there is no release of {name} {where}", HINT)
        return releases

    def versions(self, name: str, *, wheels_only: bool = False) -> list[Version]:
        """Oldest first, and none that is yanked. `wheels_only` means wheels for the target."""
        target = self.origins.target_for(None)

        def offered(files: list[ReleaseFile]) -> list[ReleaseFile]:
            return [file for file in target.ranked(files) if file.tags] if wheels_only else files

        releases = self.listing(name).items()
        return [v for v, files in releases if any(not file.yanked for file in offered(files))]

    def versions_before(self, name: str, version: Version) -> list[Version]:
        """Yanked ones too. They seldom change, so the answer is kept."""
        question = "before", str(version), self._downloads.sources_of(Pin(name, ""))
        if not (texts := cache.recall(question)):
            texts = [str(earlier) for earlier in self.listing(name) if earlier < version]
            cache.remember(question, texts)
        return list(map(Version, texts))

    def newest(self, name: str, specifier: str = "") -> Pin:
        """The newest release that runs on the target, and on the project's oldest Python.

        A pre-release or a yanked one counts only if there is no other.
        """
        releases, interpreter = self.listing(name), self.origins.interpreter
        pythons = [interpreter.markers["python_full_version"]] if interpreter else []
        pythons += filter(None, [oldest_python(self.origins.requires_python)])

        def preference(version: Version) -> tuple[bool, bool, Version]:
            is_yanked = all(file.yanked for file in releases[version])
            return not is_yanked, not version.is_prerelease, version

        meeting = SpecifierSet(specifier).filter(releases, prereleases=True)
        for version in sorted(meeting, key=preference, reverse=True):
            pin = self.pin(name, str(version))
            if not pythons or self._runs_on(pin, releases[version], pythons):
                return pin
        on = f" on Python {' and '.join(dict.fromkeys(pythons))}" if pythons else ""
        hint = "`pip index versions` lists the releases"
        raise Unavailable(f"no release meets {name}{specifier}{on}", hint)

    def fetch(
        self, pin: Pin, markers: Mapping[str, str] | None = None, *, to_install: bool = False
    ) -> Path:
        """The file that the installer would take, held to every hash that is known of it.

        Unless it is `to_install`, a wheel for another target will do. For a patched pin it is that
        very wheel, which holds its originals, if it is at hand.
        """
        return self._downloads.fetch(pin, markers, to_install=to_install)

    def fetch_patched(self, pin: Pin) -> list[Path]:
        """The wheels of a patched pin that are at hand, for all platforms."""
        files = self._downloads.patched_files(pin)
        return [self._downloads.reader.download(file, pin) for file in files]

    @contextmanager
    def open(self, pin: Pin, markers: Mapping[str, str] | None = None) -> Iterator[Archived]:
        with opened(self.fetch(pin, markers), pin, self.origins.interpreter) as files:
            yield files

    @contextmanager
    def open_published(self, installed: Installed) -> Iterator[Archived]:
        """The files of an installed release as its installer left them."""
        pin = self.pin(installed.name, installed.version)
        path = self.fetch(pin)
        with opened(path, pin, installed.interpreter) as files:
            is_wheel = path.suffix == ".whl"
            yield files if is_wheel else _as_built(files, installed, Record(pin.record or b""))

    def _runs_on(self, pin: Pin, files: Sequence[ReleaseFile], pythons: Sequence[str]) -> bool:
        if not (specifiers := [file.requires_python for file in files if file.requires_python]):
            with self.open(pin) as contents:  # A folder, or a plain page, does not tell.
                metadata = parse_email(contents.original(contents.metadata_path) or b"")[0]
            specifiers = [metadata.get("requires_python", "")]
        with suppress(InvalidSpecifier):
            return all(in_range(specifiers, python) for python in pythons)
        return True


def _as_built(sdist: Archived, installed: Installed, record: Record) -> Archived:
    """An sdist's files that were installed, with those that its build made."""

    def read(path: str) -> bytes | None:
        if path == installed.metadata_path:
            return installed.original(path)
        for data in (sdist.original(path), installed.original(path)):
            if record.vouches_for(path, data):
                return data
        if installed.original(path) is None:
            return None
        message = f"{path} was edited, and a build made it: the sdist does not have its original"
        raise Unavailable(message, "pass the edit as a diff", code="sdist-only")

    paths = {*record, installed.metadata_path}
    return replace(sdist, metadata_path=installed.metadata_path, paths=paths, read=read)
