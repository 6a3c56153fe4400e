"""Answers "where does this release come from?", with no use of the network.

The lock's own URL or index comes first and alone, then the project's settings, then pip's.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from packaging.version import InvalidVersion, Version

from hatch_patches.engine.installed import installed_if_there
from hatch_patches.model.versions import in_range, published
from hatch_patches.releases.documents import expecting_its_format
from hatch_patches.releases.errors import Unavailable
from hatch_patches.releases.gates import is_pinned_for, nearest_target
from hatch_patches.releases.locks import read_any_lock
from hatch_patches.releases.locks.declared import declared, declared_pythons
from hatch_patches.releases.pins import Lock, Pin
from hatch_patches.releases.records import installed_pin
from hatch_patches.releases.settings import read_settings
from hatch_patches.releases.settings.model import Index, IndexSettings
from hatch_patches.releases.settings.pip import pip_settings
from hatch_patches.releases.tags import WheelTarget, target_of_interpreter, target_of_markers
from hatch_patches.releases.urls import is_missing, local_path
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.interpreter import Interpreter
from hatch_patches.targets.opening import open_environment
from hatch_patches.targets.project import Project, find_project


class Origins:
    """Reads nothing until it is asked. Its members raise Unavailable or PatchesError."""

    def __init__(self, environment: Environment | None = None, lock: Lock | None = None) -> None:
        """`lock` is one that the user has named, in place of the project's."""
        self.environment, self._named_lock = environment, lock
        self._installed_pins: dict[str, Pin | None] = {}

    @cached_property
    def project(self) -> Project:
        """That of a lock that is named, if it is in one; else that of the working folder."""
        if self._named_lock:
            around = find_project(self._named_lock.file.parent)
            if any((around.root / name).exists() for name in ("pyproject.toml", "uv.toml")):
                return around
        return find_project()

    @cached_property
    def lock(self) -> Lock | None:
        if self._named_lock or not self.project.lock:
            return self._named_lock
        return read_any_lock(self.project.lock)

    @cached_property
    def _declared(self) -> Lock:
        return declared(self.project)

    @cached_property
    def scope(self) -> Lock:
        """The lock, or one that stands for the project's Pythons and pins nothing."""
        return self.lock or Lock(Path(), (), self.requires_python)

    @cached_property
    def interpreter(self) -> Interpreter | None:
        """The Python that releases are for, also where its environment lacks the packages."""
        if self.environment:
            return self.environment.interpreter
        if not (self.project.venv or any(map(os.getenv, ("HATCH_PATCHES_PYTHON", "VIRTUAL_ENV")))):
            return None
        found = open_environment(self.project.venv).interpreter
        is_suitable = in_range(self.requires_python or ["*"], found.markers["python_full_version"])
        return found if is_suitable else None

    @cached_property
    def requires_python(self) -> tuple[str, ...]:
        """The Pythons that the project is for, as specifiers of which one must hold."""
        return declared_pythons(self.project) or (self.lock.requires_python if self.lock else ())

    @cached_property
    def settings(self) -> IndexSettings:
        return self._settings_with(IndexSettings()) if self.lock else self._settings_beyond_lock

    @cached_property
    def _settings_beyond_lock(self) -> IndexSettings:
        """A package that the lock lacks may be in another requirements file, or a Pipfile."""
        return self._settings_with(self._declared.settings)

    def _settings_with(self, further: IndexSettings) -> IndexSettings:
        """The lock's settings, the project's, the `further` ones, and then pip's."""
        prefix = self.interpreter.prefix if self.interpreter else sys.prefix
        own = self.scope.settings.then(read_settings(self.project, self.markers_for(None)))
        with expecting_its_format("a setting of pip"):
            settings = own.then(further).then(pip_settings(prefix))
        if not any(pin.is_patched for pin in self.scope.pins):
            return settings
        # The folder of the patched wheels may be yet to be made.
        there = (
            index for index in settings.indexes if not (index.is_flat and is_missing(index.url))
        )
        return settings._replace(indexes=tuple(there))

    def markers_for(self, pin: Pin | None) -> Mapping[str, str]:
        """The target's; without one, or if the pin is not for it, the nearest that the lock has."""
        markers = self.interpreter.markers if self.interpreter else None
        if markers and (not pin or is_pinned_for(self.scope, pin, markers)):
            return markers
        return nearest_target(self.scope, pin)

    def target_for(self, pin: Pin | None, markers: Mapping[str, str] | None = None) -> WheelTarget:
        markers = markers or self.markers_for(pin)
        if self.interpreter and markers == self.interpreter.markers:
            return target_of_interpreter(self.interpreter)
        return target_of_markers(markers)

    def _installed_pin(self, name: str) -> Pin | None:
        if name not in self._installed_pins:
            installed = installed_if_there(self.environment, name)
            self._installed_pins[name] = installed_pin(installed) if installed else None
        return self._installed_pins[name]

    def own_pins(self, name: str) -> list[Pin]:
        """What the project has of a package, the pin for the target first."""
        installed = self._installed_pin(name)
        if installed and installed.origin != "index" and not self._named_lock:
            return [installed]
        lock = self.scope
        pins = [pin for pin in lock.pins_of([name]) if pin.origin != "unpinned"]
        if len(pins) > 1:
            pins.sort(key=lambda pin: not is_pinned_for(lock, pin, self.markers_for(None)))
        return pins or ([installed] if installed else self._declared.pins_of([name]))

    def pin(self, name: str, version: str) -> Pin:
        """A version of a package, with what the lock and the environment know of it."""
        version, installed = published(version), self._installed_pin(name)
        same = (pin for pin in self.own_pins(name) if _is_version(pin, version))
        pin = next(same, Pin(name, version))._replace(takes_local=False)
        if not (installed and _is_version(installed, version)):
            return pin
        if installed.is_patched and not pin.is_patched:
            return installed
        return pin._replace(record=installed.record)

    def indexes_for(self, pin: Pin) -> list[Index]:
        """The indexes to ask for any version of the pin's package, in order."""
        own = pin if pin.indexes or pin.files else next(iter(self.own_pins(pin.name)), pin)
        # A folder of patched wheels says nothing of where the releases come from.
        locked = [index for index in own.indexes if not (own.is_patched and local_path(index.url))]
        if locked:
            return [self.settings.completed(index) for index in locked]
        if why := own.why_no_release:
            raise Unavailable(*why, code="not-a-release")
        if own.origin != "index" and not own.is_patched:
            message = f"{own.name} comes from {own.location}, so no index is asked for it"
            hint = "name a lock or an environment that has it from an index"
            raise Unavailable(message, hint, code="not-a-release")
        known = self.own_pins(pin.name)
        for other in () if known else (*self.scope.pins, *self._declared.pins):
            if other.is_name_guessed:
                message = f"{pin.name} may come from {other.location}, so no index is asked for it"
                hint = f"name that line's package, with `#egg=NAME`; or pin {pin.name} with `==`"
                raise Unavailable(message, hint, code="not-a-release")
        settings = self.settings if self.scope.pins_of([pin.name]) else self._settings_beyond_lock
        return settings.indexes_for(pin.name)


def _is_version(pin: Pin, version: str) -> bool:
    try:
        return Version(pin.upstream_version) == Version(version)
    except InvalidVersion:
        return pin.upstream_version == version
