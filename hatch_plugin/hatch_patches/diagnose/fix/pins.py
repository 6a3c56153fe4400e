"""Finds the pin that works meanwhile, by running the code with older wheels of its providers.

A wheel is unpacked in a temporary folder, which goes before the environment on the path.
"""

from __future__ import annotations

import operator
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from packaging.version import Version

from hatch_patches.checks.postmortem import Raised
from hatch_patches.diagnose.fix.advice import needs_of, requirements
from hatch_patches.diagnose.fix.evidence.providers import distribution_of
from hatch_patches.diagnose.fix.faults import frames_of, owner_of_file, text_of
from hatch_patches.diagnose.fix.history.search import boundary, ever_older
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.diagnose.fix.uses import mentioned_names
from hatch_patches.model.patch import normalized
from hatch_patches.model.problems import Refusal
from hatch_patches.model.versions import in_range
from hatch_patches.releases.archives import DAMAGE
from hatch_patches.releases.errors import Unavailable
from hatch_patches.releases.finder import Releases
from hatch_patches.targets.distribution import Distribution

_MOST_PROVIDERS = 3
_MOST_TRIES = 6


def working_pin(sandbox: FixSandbox, failures: Sequence[Raised], output: str) -> str:
    """Requirements with which the code was seen to pass, with no remedy; empty if none are."""
    if not (releases := sandbox.history.releases):
        return ""
    files = [frame.file for raised in failures for frame in frames_of(sandbox, raised)]
    # Of an assertion or a lookup that fails in a command, there is only what it has printed.
    files += map(os.path.abspath, reversed(re.findall(r'[^\s"]+\.py\b', output)))
    with TemporaryDirectory(prefix="patches-older-") as folder:
        runs = _OlderRuns(sandbox, releases, Path(folder))
        known = sandbox.history.last_good
        if known and runs.passes(known):
            return _requirements(known)
        providers = _providers(sandbox, list(dict.fromkeys(files)))
        wheels = {provider.name: runs.wheels(provider) for provider in providers}
        turns = zip_longest(*(_to_try(sandbox, name, wheels[name]) for name in wheels))
        for name, version in islice(filter(None, chain(*turns)), _MOST_TRIES):
            if runs.passes({**known, name: version}):
                return _requirements({**known, name: runs.last_good(name, wheels[name], version)})
    return ""


def _requirements(versions: Mapping[str, Version]) -> str:
    return " ".join(f"{name}<={version}" for name, version in versions.items())


def _providers(sandbox: FixSandbox, files: Sequence[str]) -> list[Distribution]:
    """The distributions of a traceback's files, from the inside out, and then those that the files
    import. Those that no other of them imports or requires come last: they are the ones broken."""
    owners = {file: owner[0] for file in files if (owner := owner_of_file(sandbox, file))}
    found, needed = list(owners.values()), set()
    for file in files:
        for name in sorted(mentioned_names(text_of(sandbox, file))):
            if not sandbox.is_stdlib(name) and (imported := distribution_of(sandbox, name)):
                found.append(imported)
                needed |= {imported.name} - {owners.get(file, imported).name}
    distinct = [distribution for distribution in dict.fromkeys(found) if not distribution.editable]
    needed |= {name for distribution in distinct for name in needs_of(sandbox, distribution)}
    return sorted(distinct, key=lambda provider: provider.name not in needed)[:_MOST_PROVIDERS]


def _to_try(
    sandbox: FixSandbox, name: str, versions: Sequence[Version]
) -> Iterator[tuple[str, Version]]:
    """The end of the previous series, that of the previous major release, and ever older ones."""
    now = Version(sandbox.environment.version_of(name) or "0").release if versions else ()
    series, majors = ([v for v in versions if v.release[:end] < now[:end]] for end in (2, 1))
    for version in dict.fromkeys([*series[-1:], *majors[-1:], *ever_older(series or versions)]):
        yield name, version


class _OlderRuns:
    def __init__(self, sandbox: FixSandbox, releases: Releases, folder: Path) -> None:
        self._sandbox, self._releases, self._folder = sandbox, releases, folder
        self._history = sandbox.history
        self._needed: dict[tuple[str, Version], list[str]] = {}
        """For a release that was run, the other releases that it brought along."""

    def wheels(self, provider: Distribution) -> list[Version]:
        """The earlier releases that have a wheel for this Python, and are not yanked."""
        with suppress(Unavailable, Refusal):
            earlier = self._history.others(self._sandbox.layer(provider).installed, operator.lt)
            suited = self._releases.versions(provider.name, wheels_only=True) if earlier else []
            return [version for version in earlier if version in suited]
        return []

    def last_good(self, name: str, versions: Sequence[Version], good: Version) -> Version:
        """The last release from `good` on that passes. Tells the user of it, and of the next."""
        known = self._history.last_good
        bad = known.get(name) or Version(self._sandbox.environment.version_of(name) or "")
        good, bad = boundary(versions, good, bad, lambda v: self.passes({**known, name: v}))
        sentence = f"{name} {good} is the last release that was seen to pass"
        if others := self._needed.get((name, good)):
            sentence += f", with the {' and '.join(others)} that it requires"
        self._history.learn(f"{sentence}; {bad} fails")
        return good

    def passes(self, versions: Mapping[str, Version]) -> bool:
        """Whether the code passes with these releases, and with what else they need."""
        with suppress(Unavailable, OSError, *DAMAGE):
            folders = self._with_requirements(versions)
            others = [folder.name for folder in folders[len(versions) :]]
            self._needed |= dict.fromkeys(versions.items(), others)
            shown = " and ".join(folder.name for folder in folders)
            self._history.progress(f"running it with {shown}")
            return not replace(self._sandbox, ahead=list(map(os.fspath, folders))).run().failure
        return False

    def _with_requirements(self, versions: Mapping[str, Version]) -> list[Path]:
        """Raises Unavailable."""
        folders = [self._unpacked(name, str(version)) for name, version in versions.items()]
        names = set(versions)
        for folder in folders:
            metadata = b"".join(file.read_bytes() for file in folder.glob("*.dist-info/METADATA"))
            for needed in requirements(self._sandbox, metadata):
                name, wanted = normalized(needed.name), str(needed.specifier)
                installed = self._sandbox.environment.version_of(name)
                if name not in names and not (installed and in_range([wanted], installed)):
                    names.add(name)
                    folders.append(
                        self._unpacked(name, self._releases.newest(name, wanted).version)
                    )
        return folders

    def _unpacked(self, name: str, version: str) -> Path:
        """Raises Unavailable."""
        if not (folder := self._folder / f"{name} {version}").exists():
            if Version(version) not in self._releases.versions(name, wheels_only=True):
                raise Unavailable(f"{folder.name} has no wheel to run")
            file = self._releases.fetch(self._releases.pin(name, version), to_install=True)
            with ZipFile(file) as wheel:
                wheel.extractall(folder)
        return folder
