"""Makes a draft from what was edited in place, by comparing with the published wheel."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hatch_patches.author.neighbours import NewPatch, draft_beside
from hatch_patches.author.scratch import COMPILED, litter_among
from hatch_patches.author.selection import imported_by, left_out_doubt
from hatch_patches.drafts.draft import Draft
from hatch_patches.drafts.merging import Labels, merge
from hatch_patches.drafts.stacking import Stacked
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import Patch
from hatch_patches.syntax.encoding import is_binary
from hatch_patches.targets.environment import neighbours_of
from hatch_patches.targets.files import Contents, Files
from hatch_patches.targets.installed import Installed

_MARKER = re.compile(rb"(?m)(?:^|(?<=\A\xef\xbb\xbf))[ \t]*# patches: \S+ [0-9a-f]{12}(\r?\n|\Z)")


def capture(
    blank: Draft, wheel: Stacked, installed: Installed, neighbours: Sequence[Patch]
) -> NewPatch:
    """`wheel` is the published release. Raises PatchesError."""
    published = wheel.files
    now = ((path, _without_our_patches(installed, path)) for path in _paths(installed, published))
    changes = {path: data for path, data in now if data != published.original(path)}
    changes |= _new_modules(installed, published, changes)
    litter = litter_among(changes.keys(), changes.get, published.original)
    others = neighbours_of(installed.distribution, list(changes))
    left_out: dict[str, str] = {}
    doubts = []
    for path, after in list(changes.items()):
        before = published.original(path)
        is_listed = path in installed.distribution.files or path in installed.ledger.files
        owners = (other for other in others if path in other.files)
        if any(not is_listed or other.record.vouches_for(path, after) for other in owners):
            left_out |= {path: "another package's"} if is_listed else {}
        elif path in litter:
            left_out[path] = "backup"
        elif COMPILED.search(path) or (after is None and before and is_binary(before)):
            left_out[path] = "compiled code" if COMPILED.search(path) else "deleted binary file"
            doubts.append(left_out_doubt(path, f"a patch cannot hold this: {left_out[path]}"))
        else:
            continue
        del changes[path]
    if not changes:
        place = installed.distribution.root
        lines = [f"no edit to {installed.name} {installed.version} was found in {place}"]
        lines += [f"  left out: {path} ({why})" for path, why in left_out.items()]
        hint = "run your edits first; or pass a diff, with `-` for stdin"
        raise PatchesError("\n".join(lines[:20]), hint, exit_code=1, code="no-change")
    return draft_beside(blank, changes, wheel, neighbours, doubts)._replace(left_out=left_out)


def _new_modules(installed: Installed, published: Files, changes: Contents) -> Contents:
    """The top-level modules and packages that the edits import, and that lie beside the package."""

    def imports(data: bytes | None) -> set[str]:
        return imported_by((data or b"").decode(errors="replace").splitlines())

    sources = (path for path in changes if path.endswith(".py"))
    names = {n for p in sources for n in imports(changes[p]) - imports(published.original(p))}
    root = installed.distribution.root
    files = [
        file for name in names for file in (root / f"{name}.py", *root.glob(f"{name}/**/*.py"))
    ]
    paths = sorted(file.relative_to(root).as_posix() for file in files if file.is_file())
    owners = [installed.distribution, *neighbours_of(installed.distribution, paths)]
    unowned = (path for path in paths if not any(path in owner.files for owner in owners))
    return {
        path: (root / path).read_bytes() for path in unowned if path not in installed.ledger.files
    }


def _paths(installed: Installed, wheel: Files) -> Iterator[str]:
    """Every file that may differ. The metadata folder is the installer's, but for METADATA."""
    info = installed.metadata_path.partition("/")[0] + "/"
    unlisted = installed.distribution.unlisted_files
    # A file that RECORD lacks was never installed, so no one has deleted it.
    published = () if installed.distribution.record_bytes else wheel.original_paths()
    for path in sorted({*published, *installed.original_paths(), *unlisted}):
        is_metadata = path == installed.metadata_path == wheel.metadata_path
        if is_metadata or not (path.startswith(info) or re.match(r"[^/]+\.dist-info/", path)):
            yield path


def _without_our_patches(installed: Installed, path: str) -> bytes | None:
    """What a file would hold now if no patch had been applied to it."""
    if path not in installed.ledger.files:
        return installed.distribution.read(path)
    if path not in installed.modified:
        return installed.original(path)
    applied = installed.ledger.applied
    # As a release of its own, for the engine refuses to plan on a file that has been changed.
    release = Stacked(Stacked(installed).as_files())
    patched = release.with_patches(entry.patch for entry in applied.values())
    now = installed.distribution.read(path)
    edited = replace(patched.as_files(), paths={path}, read=lambda _: now and _MARKER.sub(b"", now))
    sides = patched.workspace, Stacked(edited).workspace, release.workspace
    merged = merge(*sides, [path], Labels("original", "patched", "edited"))
    if merged.conflicts:
        patch_id = next(patch_id for patch_id, entry in applied.items() if path in entry.files)
        hint = (
            f"put the edit into that patch: `patches edit {installed.name} --patch {patch_id}`, "
            "make it in the copy, then `patches commit`"
        )
        message = f"{path} was edited where {patch_id} has changed it"
        raise PatchesError(message, hint, exit_code=1, code="upsets-applied-patch")
    return merged.changes.get(path, installed.original(path))
