"""A name or a module that a distribution uses and that is not there: which, and what it is now."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from typing import NamedTuple

from hatch_patches.analysis.names.fallbacks import is_probed
from hatch_patches.analysis.names.scopes import Scopes
from hatch_patches.checks.postmortem import Answer, Question, Raised
from hatch_patches.diagnose.fix.editing.moves import Move
from hatch_patches.diagnose.fix.evidence import messages, table
from hatch_patches.diagnose.fix.evidence.candidates import Answers, Evidence
from hatch_patches.diagnose.fix.evidence.providers import Provider
from hatch_patches.diagnose.fix.faults import Fault, find_fault
from hatch_patches.diagnose.fix.remedy import Declined
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.diagnose.fix.uses import Use, mentioned_names, runs_at, uses_named, uses_of
from hatch_patches.diagnose.scan.graph import is_test
from hatch_patches.syntax.module_names import is_within, with_parents
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import module_name


class FailedLookup(NamedTuple):
    """The lookup that failed."""

    fault: Fault
    dotted: str
    use: Use
    notice: str = ""
    """What the provider says of the name, if that exists only to say so."""


def failed_lookup(sandbox: FixSandbox, raised: Raised) -> FailedLookup | None:
    """None if the exception is not about a name of a module. Raises Declined."""
    is_lookup = raised.name and "NameError" not in raised.kinds
    if is_lookup and (lookup := _lookup_of(sandbox, raised, raised.name)):
        return lookup
    # The name may still be there, but only to raise an error that names its successor.
    subject = messages.subject_of(raised.message)
    lookup = _lookup_of(sandbox, raised, subject) if subject else None
    return lookup and lookup._replace(notice=raised.message)


def _lookup_of(sandbox: FixSandbox, raised: Raised, wanted: str) -> FailedLookup | None:
    name = wanted.rpartition(".")[2]
    is_module = "ModuleNotFoundError" in raised.kinds

    def look(scopes: Scopes, line: int, package: Package) -> tuple[str, Use] | None:
        for use in uses_named(scopes, name, package):
            starts = [start for start in with_parents(use.dotted) if start.split(".")[-1] == name]
            if (wanted in starts if is_module else starts) and runs_at(scopes, use.node, line):
                return wanted if is_module else starts[-1], use
        return None

    try:
        found = find_fault(sandbox, raised, look)
    except Declined:
        if is_module and name == wanted and not sandbox.is_stdlib(name):
            return None  # That a distribution is not installed is no fault of the user's code.
        raise
    return FailedLookup(found[0], *found[1]) if found else None


def uses_to_mend(lookup: FailedLookup) -> list[Use]:
    """All the uses of the name. Those at the line that failed have been seen to need mending."""
    failed = lookup.use
    uses = uses_of(lookup.dotted, lookup.fault.package)
    statement = failed.scopes.statement(failed.node)

    def is_at_fault(use: Use) -> bool:
        origin = use.imported.statement if use.imported else None
        return use.path == failed.path and statement in (origin, use.scopes.statement(use.node))

    uses = uses if any(use.node is failed.node for use in uses) else [failed, *uses]
    return [use._replace(is_guarded=False) if is_at_fault(use) else use for use in uses]


def neighbours(sandbox: FixSandbox, package: Package, provider: Provider) -> Iterator[Question]:
    """A question for each other name that the package seems to take from the same provider."""
    names: set[str] = set()
    for path in package.paths():
        if path.endswith(".py") and not is_test(module_name(path)):
            data = package.read(path) or b""
            if provider.is_stdlib or provider.top.encode() in data:
                names |= mentioned_names(data.decode(errors="replace"))
    for name in sorted(names):
        is_documented = any(map(table.name_move, with_parents(name)))
        # Of the rest of the standard library, much is for other platforms.
        is_known = is_documented or is_within(name, "collections")
        if is_within(name, provider.top):
            yield Question(name, only_if_doubtful=not is_documented)
        elif provider.is_stdlib and is_known and sandbox.is_stdlib(name):
            yield Question(name)


class MissingName:
    """A missing name with its uses, and the evidence about it and about what is taken from it."""

    def __init__(
        self, sandbox: FixSandbox, provider: Provider, lack: Answer, uses: Sequence[Use]
    ) -> None:
        self.dotted, self.uses = lack.missing, uses
        # A test may well use a name wrongly, on purpose.
        telling = [use for use in uses if not is_test(module_name(use.path))] or uses
        # One package may hand on another's modules, as `requests.packages` does.
        real = f"{lack.module}.{self.dotted.rpartition('.')[2]}" if lack.module else self.dotted
        provider = provider if is_within(real, provider.top) else Provider(sandbox, real)
        self.provider, self.found = provider, provider.last_with_name(real)
        former = self.found.old.module(self.dotted) if self.found else None
        self.original = provider.original_of(former) if former else ""
        """The top-level module of which it was a copy."""

        def evidence(dotted: str) -> Evidence:
            reaching = [use for use in telling if dotted == self.dotted or use.reaching(dotted)]
            copy_of = self.original and self._as_original(dotted)
            return Evidence(sandbox, provider, dotted, reaching, lack, self.found, copy_of)

        self.whole, *members = map(evidence, [self.dotted, *self._taken_from(telling)])
        is_only_holder = all(use.is_import or use.outer() for use in telling)
        self._by_member = any(member.documented for member in members) or (
            is_only_holder and bool(members) and all(member.proved for member in members)
        )
        # The attributes of a class must not be looked for apart, by their names.
        is_module = former or any(
            use.is_import and use.imported and (use.dotted != self.dotted or not use.imported.name)
            for use in uses
        )
        self._members = [m for m in members if is_module or m.documented or m.proved]

    def _as_original(self, dotted: str) -> str:
        return dotted.replace(self.dotted, self.original or self.dotted, 1)

    def _taken_from(self, uses: Sequence[Use]) -> list[str]:
        """The full names of what is taken from it: members, or parts that the table has."""
        names = set()
        for use in (use.longest() for use in uses if not use.is_guarded):
            below = with_parents(use.dotted.removesuffix(".*"))[self.dotted.count(".") + 1 :]
            listed = [name for name in below if table.name_move(self._as_original(name))]
            inner = [name for name in below if self.found and not self.found.old.module(name)]
            names.update(listed[-1:] or inner[:1] or below[:1])
        return sorted(names, reverse=True)

    def questions(self) -> Iterator[Question]:
        for evidence in (self.whole, *self._members):
            yield from evidence.questions()

    def moves(self, answers: Answers, *, or_copies: bool = False) -> list[Move]:
        """The move of the name; or else those of its members. Raises Declined."""
        whole, members = self.whole, self._members
        is_plain = whole.proved or whole.documented or self.original or not self._by_member
        if is_plain and (move := whole.move(answers) or (whole.copy if or_copies else None)):
            return [move]
        moves = (member.move(answers) or (member.copy if or_copies else None) for member in members)
        return [move for move in moves if move]

    @property
    def rejected(self) -> list[str]:
        return [note for evidence in (self.whole, *self._members) for note in evidence.rejected]

    def by_file(self) -> Mapping[str, Sequence[Use]]:
        paths = dict.fromkeys(use.path for use in self.uses if not use.is_guarded)
        return {path: [use for use in self.uses if use.path == path] for path in paths}

    def with_doubtful_uses(self, package: Package) -> MissingName:
        """This, where a read under a guard counts too unless the guard is about the name."""

        def is_spared(use: Use) -> bool:
            is_attribute = isinstance(use.node, ast.Attribute) and use.is_certain
            return not is_attribute or is_probed(use.scopes, use.node, package)

        wider = copy(self)
        wider.uses = [
            use._replace(is_guarded=use.is_guarded and is_spared(use)) for use in self.uses
        ]
        return wider
