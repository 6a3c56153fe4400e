"""What the last release that had a name shows of the thing that has taken its place."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from functools import cached_property

from hatch_patches.analysis.modules.definitions import Defined
from hatch_patches.analysis.names.scopes import Def
from hatch_patches.diagnose.fix.evidence import messages
from hatch_patches.diagnose.fix.history.parameters import Parameters
from hatch_patches.diagnose.fix.history.search import Break
from hatch_patches.diagnose.fix.history.shims import (
    essence,
    fingerprint,
    followed,
    own_parameters,
    texts_in,
    warnings_of,
)
from hatch_patches.syntax.source import Definition


class Former:
    """A thing of the old release. The names in its answers are full names."""

    def __init__(self, found: Break, thing: Defined) -> None:
        self.found, self.thing = found, thing
        self._old, self._new = found.old, found.new
        self._steps = list(followed(found.old, thing))

    def same(self, namesakes: Iterable[str] = ()) -> list[str]:
        """What it was an alias or a shim of, and what is now defined as it was."""
        last = self._steps[-1]
        names = [name for step in self._steps for name in self._old.spellings(step)]
        home = self._new.module(last.scopes.source.module) if last.scopes else None
        added = [f"{home.name}.{name}" for name in home.scope.bindings] if home else []
        # Two constants may be equal by chance, and so may two functions that have always differed.
        others = [n for n in added if isinstance(last.node, Def) and not self._old.find(n)]
        mark = fingerprint(self._old, last)
        names += [
            name
            for name in (*self.told, *(n for n in namesakes if not self.was_other(n)), *others)
            if mark and fingerprint(self._new, self._new.find(name)) == mark
        ]
        return [
            name.removeprefix("builtins.") for name in dict.fromkeys(names) if self._new.find(name)
        ]

    @property
    def positional(self) -> list[str]:
        """The parameters that it took by position, if it was a function."""
        return Parameters([self.thing]).positional if isinstance(self.thing.node, Def) else []

    def is_member(self, name: str) -> bool:
        """Whether a name of the installed release is an attribute of a class."""
        holder = self._new.find(name.rpartition(".")[0])
        return bool(holder and isinstance(holder.node, ast.ClassDef))

    def was_other(self, name: str) -> bool:
        """Whether the old release had this name too, for something else."""
        other = self._old.find(name) if self._old.owns(name) else None
        return bool(other and all(other.name != step.name for step in self._steps))

    @cached_property
    def warnings(self) -> list[str]:
        notices = warnings_of(self._old, self.thing)
        return [text for notice in notices for text in texts_in(notice) if " " in text]

    @cached_property
    def told(self) -> list[str]:
        """What its warning, its decorator or its docstring says to use instead."""
        thing = self.thing
        docstring = ast.get_docstring(thing.node) if isinstance(thing.node, Definition) else ""
        holder, _, name = thing.name.rpartition(".")
        stated = next(filter(None, map(messages.replacements_in, self.warnings)), [])
        stated = stated or messages.renamed_in(docstring or "", name)
        # As in `@deprecated("3.1", alternative="new")`.
        bare = (text for notice in warnings_of(self._old, thing) for text in texts_in(notice))
        stated = stated or [text for text in bare if re.fullmatch(r"[A-Za-z_][\w.]*", text)]
        starts = (f"{holder}.", f"{holder.partition('.')[0]}.", "")
        spellings = ([start + new for start in starts if "." in start + new] for new in stated)
        return [name for names in spellings for name in [*filter(self._new.find, names)][:1]]

    def likely(self) -> list[str]:
        """Those of `told` that the provider defines with the same parameters. If the old function
        calls one and is no shim of it, then it does something more."""

        def names_of(function: Defined | None) -> list[str] | None:
            is_function = function and isinstance(function.node, Def)
            return [p.arg for p in own_parameters(function)] if function and is_function else None

        own = names_of(self.thing)
        alike = [n for n in self.told if own is not None and names_of(self._new.find(n)) == own]
        code = ast.unparse(essence(self._old, self.thing)) if alike else ""
        return [name for name in alike if f"{name.rpartition('.')[2]}(" not in code]
