"""The one way from proposed edits to a new patch file."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from packaging.version import InvalidVersion, Version

from hatch_patches.drafts.folder import create
from hatch_patches.drafts.writing import Table, render
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import Patch
from hatch_patches.model.versions import published
from hatch_patches.patchfiles.definition import BadPatch, read_patch
from hatch_patches.patchfiles.document import MAX_SOURCE_MIB
from hatch_patches.targets.files import Files


class Draft(NamedTuple):
    """A patch that is not yet written, for the one release that it is known to fit."""

    files: Files
    id: str
    reason: str
    edits: Sequence[Table]
    checks: Sequence[Table] = ()
    keys: Mapping[str, Any] = {}
    """Further keys of the whole patch, such as `when` or `upstream`."""
    sources: Mapping[str, bytes] = {}
    """The files that its edits name as `source`."""

    def document(self) -> dict[str, Any]:
        """For just this version, unless `keys` has other `versions`."""
        version = published(self.files.version)
        versions = f"==={version}"
        with suppress(InvalidVersion):
            versions = f"=={Version(version)}"
        head = {
            "package": self.files.name,
            "versions": versions,
            **self.keys,
            "reason": self.reason,
        }
        tables = {"edit": list(self.edits), "check": list(self.checks)}
        return head | {name: found for name, found in tables.items() if found}

    def patch(self) -> Patch:
        """The patch, as the loader will read it. Raises PatchesError if it would not."""
        for name, data in self.sources.items():
            if len(data) > MAX_SOURCE_MIB << 20:
                message = f"{name} would be over {MAX_SOURCE_MIB} MiB"
                raise PatchesError(message, "make a smaller change")
        try:
            return read_patch(self.id, self.document(), self.sources.__getitem__)
        except (BadPatch, KeyError) as bad:
            hint = bad.faults[0].hint if isinstance(bad, BadPatch) else "use plainer names"
            raise PatchesError(f"the patch would not be valid: {bad}", hint) from None

    def with_id(self, patch_id: str) -> Draft:
        """The draft under another id, and its sources under the names that go with that."""
        old = source_name(self.id, "")
        names = {name: source_name(patch_id, name.removeprefix(old)) for name in self.sources}
        edits = [{**e, "source": names[e["source"]]} if "source" in e else e for e in self.edits]
        sources = {names[name]: data for name, data in self.sources.items()}
        return self._replace(id=patch_id, edits=edits, sources=sources)

    def file_in(self, folder: Path) -> Path:
        return folder / f"{self.id}.toml"


def save_drafts(
    drafts: Sequence[Draft], folder: Path, hint: str = "move it away, or choose another folder"
) -> list[Path]:
    """Returns each patch file, then its sources. `hint` is for a file that is in the way."""
    files = {}
    for draft in drafts:
        file = draft.file_in(folder)
        sources = {file.parent / name: data for name, data in draft.sources.items()}
        files[file] = {**sources, file: render(draft.document())}
    create(files, hint)
    return [path for file, contents in files.items() for path in dict.fromkeys([file, *contents])]


def id_from_reason(package: str, reason: str) -> str:
    words = re.findall(r"[^\W_]+", reason.lower())[:6]
    return f"{package}/{'-'.join(words)[:60] or 'fix'}"


def unused_id(wanted: str, taken: Collection[str]) -> str:
    """`wanted`, with a number after it if it is taken."""
    numbered = (f"{wanted}-{number}" for number in count(2))
    return next(name for name in numbered if name not in taken) if wanted in taken else wanted


def source_name(patch_id: str, suffix: str) -> str:
    """The name of a file beside a patch file, which belongs to it."""
    return PurePosixPath(patch_id).name + suffix
