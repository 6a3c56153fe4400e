"""Lists, fetches and opens a project's releases. Every command that needs one asks here."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path

from packaging.metadata import parse_email
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from hatch_patches.model.versions import in_range
from hatch_patches.releases import cache
from hatch_patches.releases.archives import as_built, opened
from hatch_patches.releases.errors import Unavailable, Unreachable
from hatch_patches.releases.files import ReleaseFile, check_hashes
from hatch_patches.releases.gates import oldest_python
from hatch_patches.releases.indexes import IndexReader, allowed, of_version
from hatch_patches.releases.origins import Origins
from hatch_patches.releases.pins import Lock, Pin
from hatch_patches.releases.records import disagreement
from hatch_patches.releases.tags import WheelTarget
from hatch_patches.releases.urls import is_missing, local_path, public
from hatch_patches.targets.archived import Archived
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.installed import Installed

_HINT = "name the package's own index in the project's settings, or pass its lock with --lock"
_MIRROR_HINT = (
    "past a partial mirror, UV_INDEX_STRATEGY=unsafe-first-match finds a release that is "
    "installed or has hashes"
)


class Releases:
    """Its methods raise Unavailable, and PatchesError for a bad lock or setting."""

    def __init__(self, environment: Environment | None = None, lock: Lock | None = None) -> None:
        """`lock` is one that the user has named, in place of the project's."""
        self.origins = Origins(environment, lock)
        self._listings: dict[str, list[ReleaseFile]] = {}

    @cached_property
    def reader(self) -> IndexReader:
        return IndexReader(self.origins.settings)

    def pin(self, name: str, version: str) -> Pin:
        return self.origins.pin(name, version)

    def listing(self, name: str) -> dict[Version, list[ReleaseFile]]:
        """The files of each release on the package's own index, oldest first; at least one."""
        releases: dict[Version, list[ReleaseFile]] = {}
        for file in sorted(self._listed(name), key=lambda file: file.version):
            if not file.is_patched:
                releases.setdefault(file.version, []).append(file)
        if not releases:
            where = self._where(Pin(name, ""))
            raise Unavailable(f"there is no release of {name} {where}", _HINT)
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
        question = "before", str(version), self._sources_of(Pin(name, ""))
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
        if why := pin.why_no_release:
            raise Unavailable(*why, code="not-a-release")
        if pin.record == b"":
            message = f"{pin.name} is installed with no RECORD, so no file can be held to it"
            raise Unavailable(message, "install it with pip or uv", code="not-a-release")
        target = self.origins.target_for(pin, markers)
        if pin.is_patched:
            if files := self._patched_files(pin):
                return self._first_agreeing(pin, target.ranked(files) or files)
            pin = Pin(pin.name, pin.upstream_version, record=pin.record)
        if pin.files:
            return self._first_agreeing(pin, _in_order(pin.files, pin, target, to_install))

        wanted = pin.version, pin.takes_local, sorted(pin.hashes), pin.record, target, to_install
        question = wanted, self._sources_of(pin)
        for path in filter(cache.is_intact, map(Path, cache.recall(question))):
            check_hashes(path, one=pin.hashes)
            return path
        files = _in_order(self._files_of(pin, target), pin, target, to_install)
        path = self._first_agreeing(pin, files)
        if cache.holds(path) and (path.suffix == ".whl" or not to_install):
            cache.remember(question, [str(path)])
        return path

    def fetch_patched(self, pin: Pin) -> list[Path]:
        """The wheels of a patched pin that are at hand, for all platforms."""
        return [self.reader.download(file, pin) for file in self._patched_files(pin)]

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
            yield files if path.suffix == ".whl" else as_built(files, installed, pin)

    def _runs_on(self, pin: Pin, files: Sequence[ReleaseFile], pythons: Sequence[str]) -> bool:
        if not (specifiers := [file.requires_python for file in files if file.requires_python]):
            with self.open(pin) as contents:  # A folder, or a plain page, does not tell.
                metadata = parse_email(contents.original(contents.metadata_path) or b"")[0]
            specifiers = [metadata.get("requires_python", "")]
        with suppress(InvalidSpecifier):
            return all(in_range(specifiers, python) for python in pythons)
        return True

    def _patched_files(self, pin: Pin) -> list[ReleaseFile]:
        pinned = partial(allowed, pin=pin)
        indexes = () if pin.files else self.origins.indexes_for(pin)
        files = pin.files or pinned(self.reader.offered(pin.name, indexes, None, pinned))
        return [file for file in files if not is_missing(file.url)]

    def _listed(self, name: str) -> list[ReleaseFile]:
        """A package's files on its own index.

        Where no lock names that index, the release that the project has must bear it out.
        """
        if name not in self._listings:
            own = self._own_release(name)
            indexes = self.origins.indexes_for(Pin(name, ""))
            files = self.reader.offered(name, indexes, own)
            if own and files and not own.indexes:
                self._bear_out(own, files)
            self._listings[name] = files
        return self._listings[name]

    def _sources_of(self, pin: Pin) -> object:
        """All that an answer of the pin's indexes turns on, but the content of remote ones."""
        own = self._own_release(pin.name)
        places: list[object] = []
        for index in self.origins.indexes_for(pin):
            files = self.reader.listed(index, pin.name) if local_path(index.url) else ()
            places += (public(index.url), [file.filename for file in files if not file.is_patched])
        return pin.name, places, own and (sorted(own.hashes), own.record)

    def _where(self, pin: Pin) -> str:
        """The pin's indexes, for a message."""
        urls = (public(index.url) or "the public index" for index in self.origins.indexes_for(pin))
        places = dict.fromkeys(str(local_path(url) or url) for url in urls)
        return f"in {' or '.join(places)}" if places else "in no index, as the settings name none"

    def _bear_out(self, own: Pin, files: Sequence[ReleaseFile]) -> None:
        """Raises unless the index has the project's release. A folder need not have it."""
        remote = [file for file in files if not local_path(file.url)]
        if remote and not of_version(remote, own):
            message = f"there is no {own.name} {own.version} {self._where(own)}"
            raise Unavailable(f"{message}, which may have another package of that name", _HINT)
        files = remote or files
        same = self._allowed(files, own) if own.hashes else of_version(files, own)
        is_proved = any(file.hashes & own.hashes for file in same)
        if same and (own.hashes or own.record) and not is_proved:
            target = self.origins.target_for(own)
            self._first_agreeing(own, _in_order(same, own, target, to_install=False))

    def _own_release(self, name: str) -> Pin | None:
        own = next(iter(self.origins.own_pins(name)), None)
        if own and own.is_patched:
            return Pin(name, own.upstream_version, record=own.record)
        return own

    def _files_of(self, pin: Pin, target: WheelTarget) -> list[ReleaseFile]:
        def has_wheel(files: list[ReleaseFile]) -> bool:
            return any(file.tags for file in target.ranked(allowed(files, pin)))

        own = self._own_release(pin.name)
        if own and own.version != pin.version and not (pin.indexes or pin.hashes or pin.record):
            return self._allowed(self._listed(pin.name), pin)
        indexes = self.origins.indexes_for(pin)
        return self._allowed(self.reader.offered(pin.name, indexes, pin, has_wheel), pin)

    def _allowed(self, files: Sequence[ReleaseFile], pin: Pin) -> list[ReleaseFile]:
        release = f"{pin.name} {pin.version}"
        if not of_version(files, pin):
            asked = ", as far as the first that has the name" if files else ""
            message = f"{release} cannot be fetched: the index does not have it"
            hint = f"{_HINT}; {_MIRROR_HINT}" if files else _HINT
            raise Unavailable(f"{message} (looked {self._where(pin)}{asked})", hint)
        if not allowed(files, pin):
            message = f"{release}, {self._where(pin)}, has none of the hashes in the lock file"
            raise Unreachable(message, f"{_HINT}; if it was replaced on purpose, lock again")
        return allowed(files, pin)

    def _first_agreeing(self, pin: Pin, files: Sequence[ReleaseFile]) -> Path:
        """The first file; for an installed release, the first that agrees with its RECORD."""
        causes = []
        for file in files:
            path = self.reader.download(file, pin)
            if not pin.record:
                return path
            with opened(path, pin) as contents:
                if not (wrong := disagreement(contents, pin.record, is_whole=bool(file.tags))):
                    return path
            cache.forget(path)  # An index that lists no hashes may have replaced it since.
            place = local_path(file.url) or public(file.url)
            causes.append(f"{place} is not the {pin.name} that is installed: {wrong} differs")
        hint = "name the index that it came from in the project's settings, or reinstall it"
        raise Unreachable(causes[0], hint)


def _in_order(
    files: Sequence[ReleaseFile], pin: Pin, target: WheelTarget, to_install: bool
) -> list[ReleaseFile]:
    """The files to try; at least one."""
    ranked = target.ranked(files)
    if to_install or (ranked and (ranked[0].tags or pin.record)):
        if not ranked:
            message = f"{pin.name} {pin.version} has no wheel for {target}, and no sdist"
            raise Unavailable(message, "pass --python with the project's Python", code="sdist-only")
        return ranked
    # A wheel for another target shows what is installed better than an sdist that is not built.
    return [max(files, key=target.likeness)]
