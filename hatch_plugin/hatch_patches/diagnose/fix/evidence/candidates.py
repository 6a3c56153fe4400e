"""What one missing name may be now, and which of that the failed process bears out."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from hatch_patches.analysis.names.builtin_names import builtin_names
from hatch_patches.checks.postmortem import Answer, Question
from hatch_patches.diagnose.fix.advice import install
from hatch_patches.diagnose.fix.editing.moves import Move
from hatch_patches.diagnose.fix.evidence import messages, table
from hatch_patches.diagnose.fix.evidence.compatibility import by_old_positions, misfit
from hatch_patches.diagnose.fix.evidence.providers import Provider, is_common, is_library
from hatch_patches.diagnose.fix.history.copying import copied
from hatch_patches.diagnose.fix.history.names import Former
from hatch_patches.diagnose.fix.history.search import Break
from hatch_patches.diagnose.fix.remedy import Declined, Unfit
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.diagnose.fix.uses import Use
from hatch_patches.syntax.module_names import is_within

Answers = Mapping[Question, Answer]
_MAX_NAMESAKES = 60


class Evidence:
    """`questions` are to be put to the failed process; `move` then weighs the answers."""

    def __init__(
        self,
        sandbox: FixSandbox,
        provider: Provider,
        old: str,
        uses: Sequence[Use],
        lack: Answer,
        found: Break | None = None,
        original: str = "",
    ) -> None:
        """`lack` is the answer that showed `old`, or its module, to be missing.
        `found` has the last release with it. If it was part of a copy, `original` is its name in
        the module that was copied."""
        self._sandbox, self._provider, self._uses = sandbox, provider, uses
        self._lack = lack if lack.missing == old else Answer()
        self.old, self._original = old, original
        self._holder, _, self._name = old.rpartition(".")
        self._is_member = lack.missing != old
        """Whether its whole module is gone."""
        self._beside = self._lack.module
        thing = found and found.old.find(f"{self._beside}.{self._name}" if self._beside else old)
        self._former = Former(found, thing) if found and thing else None
        self.rejected: list[str] = []
        """What was considered and turned down, and why."""

    @cached_property
    def documented(self) -> Move | None:
        real_name = self._original or f"{self._beside}.{self._name}"
        move = table.name_move(self.old) or table.name_move(real_name)
        owner = self._provider.distribution
        if not move and owner and self.old == f"{self._provider.top}.__version__":
            new = f"importlib.metadata.version({owner.name.replace('-', '_')!r})"
            return Move(self.old, new, f"the metadata of {self._provider}")
        return move and move._replace(old=self.old)

    @cached_property
    def proved(self) -> list[str]:
        """The names that the old release shows to be the same thing."""
        if not (former := self._former):
            return []
        holder = former.found.old.find(self._holder)
        # A method that a lost class inherited is not the same when it is called on the base.
        is_in_class = holder and isinstance(holder.node, ast.ClassDef)
        return [
            n for n in former.same(self._namesakes) if not (is_in_class and former.is_member(n))
        ]

    @cached_property
    def copy(self) -> Move | None:
        """The move to a copy of the old definition, if that is small and stands alone."""
        if self._former and not isinstance(self._former.thing.node, ast.Module):
            reads = (use.reaching(self.old) for use in self._uses if not use.is_import)
            is_only_called = all(read and read.call for read in reads)
            found, thing = self._former.found, self._former.thing
            try:
                return copied(found, thing, self.old, self._uses[0].path, is_only_called)
            except Unfit as unfit:
                self.rejected.append(str(unfit))
        return None

    @cached_property
    def members(self) -> list[str]:
        """The names that are taken from it, as if it were a module."""
        depth = self.old.count(".") + 1
        whole = [use.longest().dotted for use in self._uses if not use.is_guarded]
        names = {name.split(".")[depth] for name in whole if name.startswith(f"{self.old}.")}
        return sorted(names - {"*"})

    @cached_property
    def _stated(self) -> list[list[str]]:
        """For each replacement that the error names, the full names that this may stand for."""
        names = messages.replacements_in(self._lack.message)
        # A message calls its package what its users do: `np`.
        alias = re.search(rf"(\w+)\.{self._name}\b", self._lack.message)
        if alias and self._holder == self._provider.top:
            names = [re.sub(rf"^{alias[1]}\.", f"{self._holder}.", name) for name in names]
        return [
            [name]
            if "builtin" in self._lack.message and name in self._builtins
            else [f"{at}{name}{end}" for end in (f".{self._name}", "") for at in self._starts(name)]
            for name in names
        ]

    def _starts(self, name: str) -> list[str]:
        near = [f"{self._holder}.", f"{self._provider.top}."]
        return ["", *near] if "." in name else [*near, ""]

    @cached_property
    def _builtins(self) -> frozenset[str]:
        return builtin_names(self._sandbox.environment.interpreter.version)

    @cached_property
    def _twins(self) -> list[str]:
        if self._is_member:
            return [f"{twin}.{self._name}" for twin in self._provider.twins(self._holder)]
        return self._provider.twins(self.old) if self.members else []

    @cached_property
    def _namesakes(self) -> list[str]:
        is_settled = self._stated or messages.says_removed(self._lack.message)
        if is_settled or self._name.startswith("__") or not self._holder:
            return []
        found = [name for name in self._provider.namesakes(self._name) if name != self.old]
        found += [f"{module}.{self._name}" for module in self._lack.also_in if is_library(module)]
        # One name from a former interface would not work with the others from the new one.
        former = [move.new for move in table.entries("interfaces")]
        found = [name for name in found if not any(is_within(name, old) for old in former)]
        if self._provider.is_stdlib and is_common(self._sandbox, self._name):
            found = [name for name in found if is_within(name, self._holder)]
        found += [f"{self._holder}.{name}.{self._name}" for name in self._lack.held_by]
        return found if len(found) <= _MAX_NAMESAKES else []

    def questions(self) -> Iterator[Question]:
        names = [*self.proved]
        if self.documented:
            yield from map(self._question, self.documented.names)
        else:
            names += [name for spellings in self._stated for name in spellings]
            names += [*self._twins, *self._namesakes, *self._likely]
        for name in filter(None, [self._original, *names]):
            yield self._question(name)
            yield from (self._question(f"{name}.{member}") for member in self.members)

    @cached_property
    def _likely(self) -> list[str]:
        return self._former.likely() if self._former else []

    def _question(self, name: str) -> Question:
        is_builtin = name.partition(".")[0] in self._builtins
        return Question(f"builtins.{name}" if is_builtin else name, self._beside)

    def move(self, answers: Answers) -> Move | None:
        """The one replacement that the best evidence shows. Raises Declined if there are two."""
        old = self._former and self._former.found.old
        for name in self.proved:
            if move := self._confirmed(Move(self.old, name, f"the source of {old}"), answers):
                return move
        if self.documented:
            return self._confirmed(self.documented, answers)

        def existing(names: Sequence[str]) -> list[str]:
            return [name for name in names if answers[self._question(name)].kind]

        stated = [name for spellings in self._stated for name in existing(spellings)[:1]]
        namesakes = self._same_things(existing(self._namesakes), answers)
        for names, evidence in (
            (stated, "the error's message"),
            (existing([self._original] if self._original else []), f"it was a copy in {old}"),
            (existing(self._twins), f"the source of {self._provider}"),
            (namesakes, f"the source of {self._provider}"),
            (
                existing(self._likely) if self._likely and not self.copy else [],
                f"the warning in {old}",
            ),
        ):
            things = self._by_thing(names, answers)
            moves = [
                self._confirmed(Move(self.old, best, evidence), answers) for best, *_ in things
            ]
            fitting = [move for move in moves if move]
            rivals = self._unloadable(answers) if fitting and names is namesakes else []
            if len(fitting) + len(rivals) > 1:
                raise self._ambiguous([*(move.new for move in fitting), *rivals])
            if fitting:
                return fitting[0]
        # It may name another package to install.
        self.rejected += (
            [f"{old} warned: {text}" for text in self._former.warnings] if self._former else []
        )
        return None

    def _unloadable(self, answers: Answers) -> list[str]:
        """The namesakes that a plain module defines, where that module cannot be imported."""
        unknown = [name for name in self._namesakes if answers[self._question(name)] == Answer()]
        homes = {name: self._sandbox.modules.locate(name.rpartition(".")[0]) for name in unknown}
        return [
            name
            for name, home in homes.items()
            if home and not home.folders and is_within(name, self._provider.top)
        ]

    def _by_thing(self, names: Sequence[str], answers: Answers) -> list[list[str]]:
        """The names of each distinct object, with first the one that a person would import."""

        def awkwardness(name: str) -> tuple[int, bool, int]:
            answer = answers[self._question(name)]
            private = sum(part.startswith("_") for part in name.split("."))
            return private, not is_within(answer.home, answer.module), name.count(".")

        things = defaultdict(list)
        for name in sorted(dict.fromkeys(names), key=awkwardness):
            things[answers[self._question(name)].identity].append(name)
        return list(things.values())

    def _same_things(self, names: Sequence[str], answers: Answers) -> list[str]:
        """Of these namesakes, the ones that there is no reason to take for other things."""
        kept = []
        for spellings in self._by_thing(names, answers):
            found = [answers[self._question(name)] for name in spellings]
            if doubt := self._doubt(spellings, found):
                self.rejected.append(f"{spellings[0]} {doubt}")
            else:
                kept += spellings
        return kept

    def _doubt(self, spellings: Sequence[str], found: Sequence[Answer]) -> str:
        """Why a namesake may be another thing; empty if nothing suggests so."""
        former, kind = self._former, found[0].kind
        if former and former.was_other(spellings[0]):
            return f"was another thing in {former.found.old}"
        if former and kind != "class" and self.copy:
            return f"is not defined as it was in {former.found.old}"
        if max(answer.homonyms for answer in found) > 1:
            return f"is in a module that has its own versions of what {self._holder} has"
        if kind == "module":
            return "" if self.members else "is a module, and no use shows it to be the same one"
        is_below = any(is_within(name, self._holder) for name in spellings)
        is_public = f"{self._provider.top}.{self._name}" in spellings
        if kind == "value" and not (is_below or is_public or self._is_member):
            return "is a value elsewhere, and nothing shows it to be the same one"
        if not self._provider.is_stdlib and is_common(self._sandbox, self._name):
            return "has too common a name for that alone to be evidence"
        return ""

    def _confirmed(self, move: Move, answers: Answers) -> Move | None:
        """The move with its modules, if all its names exist and it suits each use."""
        found = {name: answers[self._question(name)] for name in move.names}
        for name, answer in found.items():
            if answer.missing and "." not in answer.missing:
                raise install(self._sandbox, answer.missing, f"{move}, which is not installed")
            if not answer.kind:
                self.rejected.append(f"{name} is its replacement, and is not there either")
                return None
        thing = found[move.new] if move.is_name else table.facts_of_stand_in(move)
        if thing and self._former and move.new in self.proved:
            move, thing = by_old_positions(move, thing, self._former.positional)
        if thing and (why := self._misfit(move, thing, answers)):
            self.rejected.append(f"{move.new} does not fit: {why}")
            return None
        modules = {
            name: "" if self._question(name).dotted != name else answer.module
            for name, answer in found.items()
        }
        return move._replace(modules=modules)

    def _misfit(self, move: Move, thing: Answer, answers: Answers) -> str:
        if why := misfit(self.old, thing, self._uses):
            return why
        for member in (
            self.members if thing.kind == "module" and move is not self.documented else ()
        ):
            part = answers[self._question(f"{move.new}.{member}")]
            if not part.kind:
                return f"it has no `{member}`"
            if why := misfit(f"{self.old}.{member}", part, self._uses):
                return why
        return ""

    def _ambiguous(self, names: Sequence[str]) -> Declined:
        message = f"`{self.old}` may now be {' or '.join(f'`{name}`' for name in names)}"
        hint = "they are different things: choose one, and write a `replace-import` edit for it"
        return Declined("ambiguous", message, hint, names)
