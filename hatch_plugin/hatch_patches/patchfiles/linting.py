"""Validates the patches that some files belong to, as a pre-commit hook names them."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from hatch_patches.model.errors import PatchesError
from hatch_patches.model.keys import PATH, BadValue
from hatch_patches.model.patch import Patch
from hatch_patches.patchfiles.document import read_document
from hatch_patches.patchfiles.folders import find_patches, joined


def lint_files(files: Sequence[str]) -> list[Patch]:
    """The patches in these files, or of which they are a `source`. Raises every error at once.

    Each is read alone, as files of two projects in one repository may have one id.
    """
    patch_files = [user for file in map(Path, files) for user in _patch_files_for(file)]
    patches, errors = [], []
    for file in {os.path.abspath(file): file for file in patch_files}.values():
        try:
            patches += find_patches([file], lint=True)
        except PatchesError as error:
            errors.append(error)
    if errors:
        raise joined(errors)
    return patches


def _patch_files_for(file: Path) -> list[Path]:
    """A `.patch` that no patch file names is another tool's: npm keeps its own in `patches/`."""
    return list(_users_of(file)) or ([] if file.suffix == ".patch" else [file])


def _users_of(source: Path) -> Iterator[Path]:
    """The patch files that name this file as a `source`. Those stand in a folder above it."""
    for folder in source.parents:
        name = source.relative_to(folder).as_posix()
        yield from (file for file in _patch_files_in(folder) if name in _sources_of(file))


@cache
def _patch_files_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("*.toml") if not file.name.startswith("."))


@cache
def _sources_of(file: Path) -> set[str]:
    """Empty for a file that is not a valid patch: linting that file says why."""
    with suppress(BadValue, LookupError, TypeError):
        edits = read_document(file)["edit"]
        return {PATH.clean(edit["source"]) for edit in edits if "source" in edit}
    return set()
