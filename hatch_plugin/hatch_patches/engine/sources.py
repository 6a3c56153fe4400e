"""Which patches a run is about."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from hatch_patches.in_target.guard.state import SHIPPED_FOLDER, is_marked
from hatch_patches.model.errors import PatchesError, did_you_mean
from hatch_patches.model.patch import Patch, normalized
from hatch_patches.patchfiles import catalog_folder, find_patches, has_patches
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.opening import StrPath
from hatch_patches.targets.project import find_project


class Sources(NamedTuple):
    patches: Sequence[StrPath] = ()
    shipped_by: Sequence[str] = ()
    catalog: bool = False

    @property
    def is_default(self) -> bool:
        return not any(self)

    @property
    def is_absent(self) -> bool:
        """Whether no source is named, and the project has no patch."""
        return self.is_default and not any(map(_holds_patches, find_project().patches))

    @property
    def projects(self) -> list[str]:
        """The names of the projects whose patches these are, shipped or in a checkout."""
        places = [Path()] if self.is_default else [Path(place).parent for place in self.patches]
        held_by = (find_project(place).setting("project", "name") for place in places)
        return [normalized(name) for name in (*self.shipped_by, *held_by) if isinstance(name, str)]


def load(
    sources: Sources,
    ids: Sequence[str],
    environment: Callable[[], Environment],
    *,
    lint: bool = False,
) -> list[Patch]:
    """Every patch of the sources. `environment` is called only for `shipped_by`."""
    places: list[StrPath] = list(sources.patches)
    if sources.is_default:
        project = find_project()
        places += to_load(project.root, project.patches)
    places += [_shipped(environment(), name) for name in sources.shipped_by]
    catalog = catalog_folder()
    patches = find_patches([*places, catalog] if sources.catalog else places, lint=lint)
    return [
        patch._replace(optional=patch.id not in ids)
        if sources.catalog and patch.file and patch.file.is_relative_to(catalog)
        else patch
        for patch in patches
    ]


def to_load(root: Path, places: Sequence[Path]) -> list[Path]:
    """A project's places. An empty one is a mistake, unless `init` has set the project up."""
    return [place for place in places if _holds_patches(place) or not is_marked(str(root))]


def _holds_patches(place: Path) -> bool:
    return place.is_file() or has_patches(str(place))


def named(patches: Sequence[Patch], ids: Sequence[str], also: Sequence[str] = ()) -> list[Patch]:
    """The patches with these ids, or all. `also` are further ids that are no mistake."""
    known = {*also, *(patch.id for patch in patches)}
    for name in ids:
        if name not in known:
            hint = did_you_mean(name, known) if known else "pass --patches, --from or --catalog"
            raise PatchesError(f"no patch has the id {name!r}", hint)
    return [patch for patch in patches if not ids or patch.id in ids]


def packages_of(patches: Sequence[Patch]) -> list[str]:
    return [name for patch in patches for name in patch.packages]


def _shipped(environment: Environment, name: str) -> Path:
    distribution = environment.find([name])
    if distribution is None:
        raise PatchesError(
            f"--from {name}: it is not installed in {environment}",
            "install it first, or point --python at the environment that has it",
        )
    folder = distribution.info / SHIPPED_FOLDER
    if not os.path.isdir(folder):
        raise PatchesError(
            f"--from {name}: {name} {distribution.version} ships no patches",
            "add [tool.hatch.build.hooks.patches] to its pyproject.toml, and install it again",
        )
    return folder
