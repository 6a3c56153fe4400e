"""The hatch build hook: lints and ships a project's patches, and applies them when told where."""

from __future__ import annotations

import marshal
import os
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.plugin import hookimpl

from hatch_patches import PatchesError, apply
from hatch_patches.in_target.guard.state import BUILD, MARKER, PACKAGE
from hatch_patches.model.errors import did_you_mean

if TYPE_CHECKING:
    from hatch_patches.model.patch import Patch

_VARIABLE = "HATCH_PATCHES_PYTHON"
_TABLE = "[tool.hatch.build.hooks.patches]"
_SWITCHES = ("guard", "keep-orphans")
_HATCHLINGS_OPTIONS = (
    "dependencies",
    "enable-by-default",
    "require-runtime-dependencies",
    "require-runtime-features",
)


class PatchesHook(BuildHookInterface):  # type: ignore[type-arg]  # Its parameters vary by release.
    PLUGIN_NAME = "patches"

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # Hatchling imports this module for every build, also of projects with no patches.
        from hatch_patches.patchfiles import find_patches

        try:
            self._check_options()
            listed, places = self._places()
            patches = find_patches(places, lint=True)
            shipped = _wheel_layout(patches)
            if self.target_name == "sdist":
                build_data["force_include"] |= {file: self._in_project(file) for file in shipped}
            elif self.target_name == "wheel":
                build_data["extra_metadata"] |= shipped
                if self.config.get("guard", True):
                    checkout = listed if version == "editable" else []
                    build_data["force_include"] |= self._guard(patches, checkout)
                self._apply(places)
        except (PatchesError, OSError) as error:
            self.app.abort(f"error: hatch-patches: {error}")

    def _check_options(self) -> None:
        known = ["patches", *_SWITCHES, *_HATCHLINGS_OPTIONS]
        for name in sorted(self.config.keys() - known):
            raise PatchesError(f"unknown option `{name}` in {_TABLE}", did_you_mean(name, known))
        for name in _SWITCHES:
            if not isinstance(value := self.config.get(name, False), bool):
                hint = "write true or false, without quotes"
                raise PatchesError(f"`{name}` in {_TABLE} cannot be {value!r}", hint)

    def _places(self) -> tuple[list[Path], list[Path]]:
        """Those that the project lists, and those of them that there is something to load from."""
        from hatch_patches.engine.sources import to_load

        value = self.config.get("patches", "patches")
        names = value if isinstance(value, list) else [value]
        if not names or not all(isinstance(name, str) and name.strip() for name in names):
            hint = 'name folders or files of the project, as in `patches = ["patches"]`'
            raise PatchesError(f"`patches` in {_TABLE} cannot be {value!r}", hint)
        listed = [Path(self.root, name.replace("\\", "/")) for name in names]
        places = to_load(Path(self.root), listed)
        for place in (place for place in places if not place.exists()):
            hint = (
                f"correct `patches` in {_TABLE}; in a Dockerfile, COPY the patches in first; "
                f"if the last patch was deleted, say so with `patches init`, which adds {MARKER}/"
            )
            raise PatchesError(f"no patches found: {place} does not exist", hint)
        return listed, places

    def _guard(self, patches: Sequence[Patch], checkout: Sequence[Path]) -> dict[str, str]:
        """The files of the project's own guard, with their places in the wheel."""
        from hatch_patches.engine.receipts import guard_files, receipt_for

        project = self.metadata.name
        package = f"{PACKAGE}_{project.replace('-', '_')}"
        receipts = [vars(receipt_for(patch)) for patch in patches]
        build = project, [os.path.abspath(place) for place in checkout], receipts
        files = guard_files(package) | {f"{package}/{BUILD}": marshal.dumps(build, 2)}
        self._scratch = TemporaryDirectory()  # It goes with this object, after the build.
        Path(self._scratch.name, package).mkdir()
        for name, data in files.items():
            Path(self._scratch.name, name).write_bytes(data)
        return {os.path.join(self._scratch.name, name): name for name in sorted(files)}

    def _in_project(self, file: str) -> str:
        if not Path(file).is_relative_to(self.root):
            raise PatchesError(
                f"{file} is outside the project, so a wheel built from the sdist would lack it",
                "move it into the project, or put a symbolic link to its folder there",
            )
        return os.path.relpath(file, self.root)

    def _apply(self, places: Sequence[Path]) -> None:
        python = os.environ.get(_VARIABLE)
        if not python:
            return
        if os.sep not in python and not os.path.isdir(python):
            raise PatchesError(
                f"{_VARIABLE} is {python!r}, but a build's PATH leads to the build's own Python",
                "set it to the absolute path of the interpreter or the environment",
            )
        report = apply(
            patches=places,
            python=python,
            isolated=True,
            built_project=self.metadata.name,
            keep_orphans=self.config.get("keep-orphans", False),
        )
        if not report.ok:
            self.app.abort(str(report))
        self.app.display_info(str(report))


def _files_of(patch: Patch) -> Iterator[tuple[Path, PurePosixPath]]:
    """Each file of a patch, and the place below `patches/` that keeps its id and its sources."""
    assert patch.file
    place = PurePosixPath("patches", f"{patch.id}.toml")
    yield patch.file, place
    for edit in patch.edits:
        if source := edit.values.get("source"):
            yield patch.file.parent / source, place.parent / source


def _wheel_layout(patches: Sequence[Patch]) -> dict[str, str]:
    """The place of each file below the wheel's `extra_metadata`."""
    places: dict[str, str] = {}
    files: dict[str, str] = {}
    for path, at in (pair for patch in patches for pair in _files_of(patch)):
        file, place = os.path.abspath(path), str(at)
        if files.setdefault(place, file) != file:
            message = f"{files[place]} and {file} would both be shipped as {place}"
            raise PatchesError(message, "rename one of them")
        if places.setdefault(file, place) != place:
            message = f"{file} would be shipped as both {places[file]} and {place}"
            raise PatchesError(message, f"list no folder inside another in {_TABLE}")
    return places


@hookimpl
def hatch_register_build_hook() -> type[PatchesHook]:
    return PatchesHook
