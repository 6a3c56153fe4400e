"""A patch, as a patch file defines it."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from hatch_patches.model.problems import Problem
from hatch_patches.model.span import Span


def normalized(name: str) -> str:
    """A distribution's name as PEP 503 normalizes it. `packaging.utils` is too slow to import."""
    return re.sub(r"[-_.]+", "-", name).lower()


def short_digest(data: bytes) -> str:
    """The digest in markers and in `digest` keys. Users store these, so it never changes."""
    return hashlib.sha256(data).hexdigest()[:12]


class Edit(NamedTuple):
    """One `[[edit]]` table, as it is stored. An op reads it through its `Params`, with types."""

    op: str
    values: Mapping[str, Any]
    """Only what differs from the defaults, so that a key added later changes no digest."""
    defaults: Mapping[str, Any]
    attachment: bytes | None = None
    """The content of the file that the `source` key names."""
    pinned: bool = False
    """Whether it is for one exact version, which makes a `digest` key optional."""
    span: Span = Span()
    number: int = 0
    """Its place in the patch file, from 1; 0 if it is from a ledger."""

    def value(self, key: str) -> Any:
        """A key's cleaned value, or its default."""
        return self.values[key] if key in self.values else self.defaults[key]


class Check(NamedTuple):
    """One `[[check]]` table: either `module` is imported or `code` is run."""

    module: str | None = None
    must_not_load: tuple[str, ...] = ()
    loaded_before_threads: tuple[str, ...] = ()
    code: str | None = None
    timeout: float = 120


class Gate(NamedTuple):
    """The environments that a patch is for."""

    versions: tuple[str, ...] = ("*",)
    when: tuple[str, ...] = ()
    when_any: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    environment: str | None = None
    fixed_in: tuple[str, ...] = ()

    def __str__(self) -> str:
        parts = ["versions " + " or ".join(self.versions)]
        if self.fixed_in:
            parts.append("fixed in " + " and ".join(self.fixed_in))
        if self.when:
            parts.append("when " + " and ".join(self.when))
        if self.when_any:
            parts.append("when " + " or ".join(self.when_any))
        if self.unless:
            parts.append("unless " + " or ".join(self.unless))
        if self.environment:
            parts.append(self.environment)
        return "; ".join(parts)


class Patch(NamedTuple):
    id: str
    packages: tuple[str, ...]
    reason: str
    edits: tuple[Edit, ...]
    gate: Gate = Gate()
    checks: tuple[Check, ...] = ()
    upstream: str | None = None
    optional: bool = False
    required: bool = False
    skip_if_gone: bool = False
    file: Path | None = None
    if_newer: str = "fail"
    """`fail` or `skip`."""
    fixes: tuple[str, ...] = ()
    """The ids of the vulnerabilities that it fixes."""
    needs: tuple[tuple[str, str], ...] = ()
    """Each vulnerability of `fixes` that takes another patch too, with that patch's id."""
    accept: tuple[str, ...] = ()
    """The doubts that its author has settled, each as `CODE NAME`."""
    project: str | None = None
    """The project whose build has applied it, if a build has."""

    def accepts(self, problem: Problem) -> bool:
        return problem.is_doubt and problem.acceptance in self.accept

    def unsettled(self, problems: Iterable[Problem]) -> list[Problem]:
        """Those of the problems that are no accepted doubt."""
        return [problem for problem in problems if not self.accepts(problem)]

    def for_release(self, version: str) -> "Patch":
        """The patch with just the edits that are for this version. It has one at least."""
        return self._replace(edits=tuple(edit for edit in self.edits if edit.span.holds(version)))

    def label_of(self, edit: Edit) -> str:
        """How messages name one of its edits."""
        number = edit.number or self.edits.index(edit) + 1
        return f"edit {number}, {edit.op}" if max(number, len(self.edits)) > 1 else edit.op

    @property
    def description(self) -> tuple[object, ...]:
        """What the ledger keeps of the patch beside its edits."""
        return self.reason, self.upstream, self.fixes, self.needs

    @property
    def digest(self) -> str:
        """Identifies what the patch does to files, and nothing else about it."""
        edits = [
            [edit.op, edit.values, hashlib.sha256(edit.attachment or b"").hexdigest()]
            for edit in self.edits
        ]
        return short_digest(json.dumps(edits, sort_keys=True, separators=(",", ":")).encode())
