"""Gets the file of a release that the installer would take, and proves it to be the right one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from hatch_patches.releases import cache
from hatch_patches.releases.archives import opened
from hatch_patches.releases.errors import Unavailable, Unreachable
from hatch_patches.releases.files import ReleaseFile, check_hashes
from hatch_patches.releases.indexes import IndexReader, allowed, of_version
from hatch_patches.releases.origins import Origins
from hatch_patches.releases.pins import Pin
from hatch_patches.releases.records import disagreement
from hatch_patches.releases.tags import WheelTarget
from hatch_patches.releases.urls import is_missing, local_path, public

HINT = "name the package's own index in the project's settings, or pass its lock with --lock"
_MIRROR_HINT = (
    "past a partial mirror, UV_INDEX_STRATEGY=unsafe-first-match finds a release that is "
    "installed or has hashes"
)


class Downloads:
    """Its methods raise Unavailable."""

    def __init__(self, origins: Origins) -> None:
        self._origins = origins
        self._listings: dict[str, list[ReleaseFile]] = {}

    @cached_property
    def reader(self) -> IndexReader:
        return IndexReader(self._origins.settings)

    def fetch(self, pin: Pin, markers: Mapping[str, str] | None, *, to_install: bool) -> Path:
        if why := pin.why_no_release:
            raise Unavailable(*why, code="not-a-release")
        if pin.record == b"":
            message = f"{pin.name} is installed with no RECORD, so no file can be held to it"
            raise Unavailable(message, "install it with pip or uv", code="not-a-release")
        target = self._origins.target_for(pin, markers)
        if pin.is_patched:
            if files := self.patched_files(pin):
                return self._first_agreeing(pin, target.ranked(files) or files)
            pin = Pin(pin.name, pin.upstream_version, record=pin.record)
        if pin.files:
            return self._first_agreeing(pin, _in_order(pin.files, pin, target, to_install))

        wanted = pin.version, pin.takes_local, sorted(pin.hashes), pin.record, target, to_install
        question = wanted, self.sources_of(pin)
        for path in filter(cache.is_intact, map(Path, cache.recall(question))):
            check_hashes(path, one=pin.hashes)
            return path
        files = _in_order(self._files_of(pin, target), pin, target, to_install)
        path = self._first_agreeing(pin, files)
        if cache.holds(path) and (path.suffix == ".whl" or not to_install):
            cache.remember(question, [str(path)])
        return path

    def patched_files(self, pin: Pin) -> list[ReleaseFile]:
        """The wheels of a patched pin, for all platforms, as far as they can be had."""

        def pinned(files: list[ReleaseFile]) -> list[ReleaseFile]:
            return allowed(files, pin)

        indexes = () if pin.files else self._origins.indexes_for(pin)
        files = pin.files or pinned(self.reader.offered(pin.name, indexes, None, pinned))
        return [file for file in files if not is_missing(file.url)]

    def listing(self, name: str) -> list[ReleaseFile]:
        """A package's files on its own index.

        Where no lock names that index, the release that the project has must bear it out.
        """
        if name not in self._listings:
            own = self._own_release(name)
            indexes = self._origins.indexes_for(Pin(name, ""))
            files = self.reader.offered(name, indexes, own)
            if own and files and not own.indexes:
                self._bear_out(own, files)
            self._listings[name] = files
        return self._listings[name]

    def sources_of(self, pin: Pin) -> object:
        """All that an answer of the pin's indexes turns on, but the content of remote ones."""
        own = self._own_release(pin.name)
        places: list[object] = []
        for index in self._origins.indexes_for(pin):
            files = self.reader.listed(index, pin.name) if local_path(index.url) else ()
            places += (public(index.url), [file.filename for file in files if not file.is_patched])
        return pin.name, places, own and (sorted(own.hashes), own.record)

    def where(self, pin: Pin) -> str:
        """The pin's indexes, for a message."""
        urls = (public(index.url) or "the public index" for index in self._origins.indexes_for(pin))
        places = dict.fromkeys(str(local_path(url) or url) for url in urls)
        return f"in {' or '.join(places)}" if places else "in no index, as the settings name none"

    def _bear_out(self, own: Pin, files: Sequence[ReleaseFile]) -> None:
        """Raises unless the index has the project's release. A folder need not have it."""
        remote = [file for file in files if not local_path(file.url)]
        if remote and not of_version(remote, own):
            message = f"there is no {own.name} {own.version} {self.where(own)}"
            raise Unavailable(f"{message}, which may have another package of that name", HINT)
        files = remote or files
        same = self._allowed(files, own) if own.hashes else of_version(files, own)
        is_proved = any(file.hashes & own.hashes for file in same)
        if same and (own.hashes or own.record) and not is_proved:
            target = self._origins.target_for(own)
            self._first_agreeing(own, _in_order(same, own, target, to_install=False))

    def _own_release(self, name: str) -> Pin | None:
        own = next(iter(self._origins.own_pins(name)), None)
        if own and own.is_patched:
            return Pin(name, own.upstream_version, record=own.record)
        return own

    def _files_of(self, pin: Pin, target: WheelTarget) -> list[ReleaseFile]:
        def has_wheel(files: list[ReleaseFile]) -> bool:
            return any(file.tags for file in target.ranked(allowed(files, pin)))

        own = self._own_release(pin.name)
        if own and own.version != pin.version and not (pin.indexes or pin.hashes or pin.record):
            return self._allowed(self.listing(pin.name), pin)
        indexes = self._origins.indexes_for(pin)
        return self._allowed(self.reader.offered(pin.name, indexes, pin, has_wheel), pin)

    def _allowed(self, files: Sequence[ReleaseFile], pin: Pin) -> list[ReleaseFile]:
        release = f"{pin.name} {pin.version}"
        if not of_version(files, pin):
            asked = ", as far as the first that has the name" if files else ""
            message = f"{release} cannot be fetched: the index does not have it"
            hint = f"{HINT}; {_MIRROR_HINT}" if files else HINT
            raise Unavailable(f"{message} (looked {self.where(pin)}{asked})", hint)
        if not allowed(files, pin):
            message = f"{release}, {self.where(pin)}, has none of the hashes in the lock file"
            raise Unreachable(message, f"{HINT}; if it was replaced on purpose, lock again")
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
