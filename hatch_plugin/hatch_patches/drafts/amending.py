"""Changes to a patch file that exists, as values. `resaving.py` writes them."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from hatch_patches.drafts.changes import is_generated
from hatch_patches.drafts.draft import Draft
from hatch_patches.drafts.folder import holds
from hatch_patches.drafts.writing import Table
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.keys import PATH, BadValue
from hatch_patches.model.patch import Patch
from hatch_patches.model.span import BEFORE_KEY, FROM_KEY, Span
from hatch_patches.model.versions import in_range, is_above, published
from hatch_patches.patchfiles.definition import BadPatch, read_patch
from hatch_patches.patchfiles.document import read_document


class Slot(NamedTuple):
    """An `[[edit]]` table, and its place in the file on disk."""

    table: Table
    origin: int
    """The index of the stored table that it is or, if it is new, that it follows."""
    is_new: bool = False


@dataclass(frozen=True)
class PatchFile:
    """A patch file as it is to be."""

    stored: Patch
    path: Path
    stored_document: Table
    document: Table
    """Its `edit` is the stored one; `slots` has the present."""
    slots: tuple[Slot, ...]
    new_sources: Mapping[str, bytes]

    @classmethod
    def of(cls, patch: Patch) -> PatchFile:
        assert patch.file
        try:
            document = read_document(patch.file)
        except BadValue as bad:
            raise PatchesError(f"{patch.file}: {bad.message}", bad.hint) from None
        slots = tuple(Slot(table, index) for index, table in enumerate(document["edit"]))
        return cls(patch, patch.file, document, document, slots, {})

    @property
    def wanted_document(self) -> dict[str, Any]:
        return {**self.document, "edit": [slot.table for slot in self.slots]}

    @property
    def is_changed(self) -> bool:
        return bool(self.new_sources) or self.wanted_document != self.stored_document

    @cached_property
    def patch(self) -> Patch:
        """The patch, as the loader will read it."""
        if not self.is_changed:
            return self.stored
        sources = sources_of(self.stored) | dict(self.new_sources)
        try:
            return read_patch(self.stored.id, self.wanted_document, sources.__getitem__, self.path)
        except BadPatch as bad:
            raise PatchesError(
                f"{self.path} would not be valid: {bad}", "amend it by hand"
            ) from None

    def widened(self, version: str) -> PatchFile:
        """With this one release added to `versions`, if they do not admit it."""
        if in_range(self.patch.gate.versions, version):
            return self
        written = _as_list(self.document["versions"])
        added = str(Version(published(version)))
        is_bare = all(text[:1].isdigit() for text in written)
        return self.with_keys({"versions": [*written, added if is_bare else f"=={added}"]})

    def candidate(self, version: str) -> Patch:
        """The patch to try on a release. Without `if-gone`, which takes drift for a fix."""
        return self.widened(version).patch._replace(skip_if_gone=False)

    def retired(self, version: str, others: Iterable[str] = ()) -> PatchFile:
        """With `fixed-in` from this release on, up to the next that the gate or `others` name."""
        added = f"==={version}"
        with suppress(InvalidVersion):
            added = start = Version(version).public
            if end := self._next_named(version, others):
                stretch = f">={start},<{end}"  # `<2` leaves out 2rc1.
                added = stretch if in_range([stretch], version) else f"=={start}"
        written = _as_list(self.document.get("fixed-in", ()))
        return self.with_keys({"fixed-in": [*written, added] if written else added})

    def with_edit_keys(self, number: int, keys: Table) -> PatchFile:
        slots = list(self.slots)
        slots[number - 1] = slots[number - 1]._replace(table={**slots[number - 1].table, **keys})
        return replace(self, slots=tuple(slots))

    def with_edits_replaced(
        self,
        numbers: Collection[int],
        version: str,
        tables: Sequence[Table],
        sources: Mapping[str, bytes],
    ) -> PatchFile:
        """With `tables` in place of these edits, or after all if none, from this release on.

        Earlier releases keep the old edits, and so do later ones that the gate names.
        """
        spans = [edit.span for edit in self.patch.edits]
        start = Version(version).public if self.covers_earlier(version) else None
        bounds = [bound for span in spans for bound in span if bound]
        end = self._next_named(version, bounds)
        slots = []
        for number, (slot, span) in enumerate(zip(self.slots, spans, strict=True), 1):
            if number not in numbers:
                slots.append(slot)
            elif start and (span.start is None or Version(span.start) < Version(start)):
                slots.append(slot._replace(table=_spanning(slot.table, Span(span.start, start))))
            if number in numbers and end and span.holds(end):
                slots.append(Slot(_spanning(slot.table, Span(end, span.end)), slot.origin, True))
            if number == max(numbers, default=len(spans)):
                added = [_spanning(new, Span(start, end)) for new in tables]
                if number in numbers and added == [slot.table]:  # It keeps its comments.
                    slots.append(slot)
                else:
                    slots += [Slot(new, slot.origin, True) for new in added]
        return replace(self, slots=tuple(slots), new_sources={**self.new_sources, **sources})

    def covers_earlier(self, version: str) -> bool:
        with suppress(InvalidVersion):
            return is_above(self.patch.gate.versions, Version(version).public)
        return False

    def with_draft(self, numbers: Collection[int], version: str, draft: Draft) -> PatchFile:
        """`with_edits_replaced` by a draft's edits, its sources under names that lose no file."""
        remaining = self.with_edits_replaced(numbers, version, [], {}).slots
        kept = {PATH.clean(slot.table["source"]) for slot in remaining if "source" in slot.table}
        freed = {name: old for name, old in sources_of(self.stored).items() if name not in kept}

        def is_free(name: str, data: bytes) -> bool:
            path = self.path.parent / name
            if name in freed and is_generated(name, freed[name]):
                return True
            # A run that was killed may have left this very file.
            return name not in kept and (not os.path.lexists(path) or holds(path, data))

        stem = self.path.stem
        stems = [stem] if not remaining or f"{stem}.diff" in freed else []
        stems += [f"{stem}-{version}"]
        for name in chain(stems, (f"{stem}-{version}-{number}" for number in count(2))):
            renamed = draft.with_id(name)
            if all(is_free(*source) for source in renamed.sources.items()):
                break
        return self.with_edits_replaced(numbers, version, renamed.edits, renamed.sources)

    def with_items(self, key: str, items: Iterable[Any]) -> PatchFile:
        """With these in a list of the whole patch, after those that it has."""
        written = _as_list(self.document.get(key, ()))
        added = [item for item in items if item not in written]
        return self.with_keys({key: [*written, *added]}) if added else self

    def _next_named(self, version: str, others: Iterable[str]) -> str | None:
        """The lowest version above this one among `others` and those that the gate names."""
        with suppress(InvalidVersion):
            named = [*named_versions(self.patch.gate.versions), *map(Version, others)]
            public = [Version(other.public) for other in named]
            later = [other for other in public if other > Version(version)]
            return str(min(later)) if later else None
        return None

    def with_keys(self, keys: Table) -> PatchFile:
        return replace(self, document={**self.document, **keys})


def sources_of(patch: Patch) -> dict[str, bytes]:
    """The content of each file that a `source` key names."""
    return {
        edit.values["source"]: edit.attachment
        for edit in patch.edits
        if edit.attachment is not None
    }


def named_versions(specifiers: Sequence[str]) -> list[Version]:
    """The versions that the specifiers both spell out and admit, lowest first."""
    named = set()
    for clause in (clause for text in specifiers if text != "*" for clause in SpecifierSet(text)):
        with suppress(InvalidVersion):
            named.add(Version(clause.version.removesuffix(".*")))
    return sorted(version for version in named if in_range(specifiers, str(version)))


def _spanning(table: Table, span: Span) -> Table:
    bounds = {FROM_KEY: span.start, BEFORE_KEY: span.end}
    return {key: value for key, value in {**table, **bounds}.items() if value is not None}


def _as_list(value: str | Sequence[Any]) -> list[Any]:
    return [value] if isinstance(value, str) else list(value)
