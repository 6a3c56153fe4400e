"""Finds patch files, gives them their ids, and reports all that is wrong with them at once."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from hatch_patches import ops
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.keys import BadValue
from hatch_patches.model.patch import Patch
from hatch_patches.model.places import Annotation, Place
from hatch_patches.patchfiles.definition import BadPatch, read_patch
from hatch_patches.patchfiles.document import MAX_SOURCE_MIB, read_document, read_limited

_SUFFIXES = (".toml", ".toml.txt")


def catalog_folder() -> Path:
    """The catalog's folder: inside the package in a wheel, and `patches` in a checkout."""
    package = Path(__file__).parent.parent
    shipped = package / "catalog"
    return shipped if shipped.is_dir() else package.parent.parent / "patches"


def has_patches(folder: str) -> bool:
    return os.path.isdir(folder) and any(_files_at(folder))


def find_patches(places: Iterable[str | os.PathLike[str]], *, lint: bool = False) -> list[Patch]:
    """The patches in these folders and files, in id order. Each place must hold one."""
    patches: dict[str, Patch] = {}
    faults: dict[Path, Sequence[BadValue]] = {}
    sources: set[Path] = set()
    for place in places:
        files = list(_files_at(place))
        if not files:
            raise PatchesError(
                f"no patch file (*.toml) in {os.fspath(place)}",
                "in a Dockerfile, COPY the patches in before this step; "
                "to take out a patch whose file is gone, run `patches revert ID`",
            )
        for patch_id, file in files:
            try:
                patch = _read(patch_id, file, sources, lint)
            except BadPatch as bad:
                faults[file] = bad.faults
                continue
            first = patches.setdefault(patch_id, patch).file
            if first and not first.samefile(file):
                faults[file] = [BadValue(f"has the same id, {patch_id}, as {first}", "rename one")]

    # A TOML file that an edit writes into the package is not a patch.
    listed = [(file, fault) for file in faults if file not in sources for fault in faults[file]]
    if listed:
        raise joined([_error(file, fault) for file, fault in listed])
    return [patches[patch_id] for patch_id in sorted(patches)]


def joined(errors: Sequence[PatchesError]) -> PatchesError:
    """One error that says all of these."""
    *others, last = errors
    return PatchesError(
        "\n".join([*map(str, others), last.message]),
        last.hint,
        annotations=[annotation for error in errors for annotation in error.annotations],
    )


def _error(file: Path, fault: BadValue) -> PatchesError:
    annotation = Annotation(file, fault.place, f"{fault.message}\nhint: {fault.hint}")
    return PatchesError(f"{file}: {fault.message}", fault.hint, annotations=[annotation])


def _read(patch_id: str, file: Path, sources: set[Path], lint: bool) -> Patch:
    try:
        if file.name.lower().endswith(".toml.txt"):
            raise BadValue("ends in .txt, which an editor may have added", "rename it to .toml")
        patch = read_patch(patch_id, read_document(file), partial(_source, file, sources), file)
    except BadValue as bad:
        raise BadPatch([bad]) from None
    if lint:
        _lint(patch)
    return patch


def _lint(patch: Patch) -> None:
    """Raises BadPatch for what opens, as an earlier release took it, but is bound to be wrong."""
    from packaging.requirements import Requirement  # These three are slow to import.

    from hatch_patches.model.pep508 import slips
    from hatch_patches.model.versions import impossible

    gate = patch.gate
    found = {"versions": [*impossible(gate.versions)]}
    found["environment"] = [*slips(gate.environment)] if gate.environment else []
    for key, texts in (("when", gate.when), ("when-any", gate.when_any), ("unless", gate.unless)):
        for wanted in map(Requirement, texts):
            found.setdefault(key, []).extend(impossible([str(wanted.specifier)]))
            found[key] += slips(str(wanted.marker)) if wanted.marker else ()
    if faults := [
        BadValue(f"`{key}`: {message}", hint, Place(key=key))
        for key in found
        for message, hint in found[key]
    ]:
        raise BadPatch(faults)
    for number, edit in enumerate(patch.edits, 1):
        try:
            ops.get(edit.op).lint(edit)
        except BadValue as bad:
            raise BadPatch.of_edit(Place("edit", number), edit.op, bad) from None


def _source(patch_file: Path, sources: set[Path], name: str) -> bytes:
    """The content of a patch's `source` file, whose path is added to `sources`."""
    file = patch_file.parent / name
    sources |= {file} - {patch_file}
    try:
        return read_limited(file, MAX_SOURCE_MIB)
    except BadValue as bad:
        raise BadValue(f"`source` {file} {bad.message}", bad.hint) from None


def _files_at(place: str | os.PathLike[str]) -> Iterator[tuple[str, Path]]:
    """The id and path of each patch file in a folder, or of the one file that `place` is."""
    path = Path(os.path.expanduser(place))
    if not os.fspath(place) or not os.path.lexists(path):
        raise PatchesError(
            f"no patches found: {os.fspath(place)!r} does not exist in {os.getcwd()}",
            "pass --patches PATH, --from DIST or --catalog; in a Dockerfile, COPY them in first",
        )
    if path.is_dir():
        for file in _walk(path, frozenset()):
            yield _id_of(file.relative_to(path).parts), file
        return
    if not path.name.lower().endswith(_SUFFIXES):
        raise PatchesError(
            f"{path} is not a patch file (*.toml)",
            "a diff is applied by a patch file with an `apply-diff` edit",
        )
    parts = Path(os.path.abspath(path)).parts
    depth = parts[::-1].index("patches") if "patches" in parts else 1
    yield _id_of(parts[-depth:]), path


def _id_of(parts: Sequence[str]) -> str:
    # macOS and Linux spell an accent differently in a file's name.
    return unicodedata.normalize("NFC", "/".join(parts).rpartition(".")[0])


def _walk(folder: Path, above: frozenset[str]) -> Iterator[Path]:
    """The patch files below a folder. Follows links, and skips hidden files."""
    real = os.path.realpath(folder)
    if real in above:
        return
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith((".", "~$")):
            continue
        if entry.is_dir():
            yield from _walk(entry, above | {real})
        elif entry.name.lower().endswith(_SUFFIXES):
            yield entry
