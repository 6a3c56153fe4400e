"""What a missing name is now, and how to write that in one place."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from hatch_patches.analysis.modules.imports import ImportStatement, all_imports
from hatch_patches.analysis.names.scopes import Scope, Scopes
from hatch_patches.diagnose.fix.editing.edits import keyword_patterns
from hatch_patches.diagnose.fix.remedy import Unfit
from hatch_patches.syntax.module_names import is_within
from hatch_patches.syntax.source import Definition, is_string

_NAME_OR_STRING = re.compile(r"'[^']*'|(?<![\w.$])([A-Za-z_]\w*(?:\.\w+)*)(?![\w=])")
_CONSTANTS = ("None", "True", "False", "lambda", "cls")


class Move(NamedTuple):
    old: str
    new: str
    """An expression in full names, such as `-numpy.inf`. It may use the holes of `arguments`."""
    evidence: str
    arguments: str | None = None
    """If only calls can be replaced: the pattern of their arguments."""
    copies: Sequence[tuple[str, str]] = ()
    """If `new` is in a module that the patch adds: see `Remedy.copies`."""
    modules: Mapping[str, str] = {}
    """The module to import for each of `names`; empty for a builtin."""
    stand_in: tuple[str, str] = ("", "")
    """The name and the source of a definition that `new` needs, if any."""
    keywords: Sequence[str] = ()
    """For each old positional parameter, the keyword that it needs now; empty if it needs none."""
    keyword: tuple[str, str] = ("", "")
    """If all that it does is rename or drop a keyword: the old one, and the new one."""
    is_for_coroutines: bool = False
    """Whether it holds only within an `async def`."""
    sign: str = ""
    """A regular expression: for a call's exception; otherwise for code that rules the move out."""

    @property
    def names(self) -> list[str]:
        known = ("", *_CONSTANTS, self.stand_in[0])
        return [name for name in _NAME_OR_STRING.findall(self.new) if name not in known]

    def in_modules(self) -> Move:
        """The move with `modules`, where each name is that of a builtin or directly in a module."""
        return self._replace(modules={name: name.rpartition(".")[0] for name in self.names})

    def for_keyword(self, old: str, new: str) -> Move:
        """The move of the calls that have a keyword. An empty `new` drops it."""
        find, code = keyword_patterns(old, new)
        sign = rf"^(Type|Value)Error: .*\b{old}\b"
        return self._replace(arguments=find, new=f"$CALLEE({code})", sign=sign, keyword=(old, new))

    @property
    def is_name(self) -> bool:
        return self.names == [self.new] and self.arguments is None

    def __str__(self) -> str:
        old = self.old if self.arguments is None else f"{self.old}({self.arguments})"
        new = self.new.replace("$CALLEE", self.old.rpartition("$X.")[2])
        text = f"`{old.rpartition('$X')[2]}` is now `{new}`"
        if (keyword := self.keyword)[0]:
            taken = "`{}` as `{}`" if keyword[1] else "no `{}`"
            text = f"`{self.old.rpartition('$X')[2]}` takes {taken.format(*keyword)}"
        elif self.copies:
            text = f"`{old}` is missing, and the patch adds a copy: `{new}`"
        elif self.new == self.stand_in[0]:
            text = f"`{old}` is missing, and the patch defines one that does the same"
        elif self.stand_in[0]:
            text += f", and the patch defines `{self.stand_in[0]}`"
        return re.sub(r"\$+(\w*)", lambda hole: hole[1].lower(), text)


class Spelled(NamedTuple):
    code: str
    imports: Sequence[str]
    """The imports and the definitions that it needs and the file lacks."""


def spelled(
    move: Move, scopes: Scopes, scope: Scope, at_hand: Mapping[str, str] | None = None
) -> Spelled:
    """A move's new code for one scope. `at_hand` has code for modules that are loaded there."""
    imports: list[str] = []

    def spell(match: re.Match[str]) -> str:
        name = match[0]
        if not match[1] or name in _CONSTANTS:
            return name
        if name == move.stand_in[0]:
            # A leading underscore is not enough to keep it apart from the file's own names.
            is_taken = _is_bound(scopes, scope, name) and move.stand_in[1] not in scopes.source.text
            unused = f"{name}_" if is_taken else name
            imports.append(definition(move, unused, scopes))
            return unused
        module = move.modules[name]
        if not module and not _is_bound(scopes, scope, name.partition(".")[0]):
            return name
        module, rest = (module, name[len(module) :]) if module else ("builtins", f".{name}")
        if at_hand and module in at_hand:
            return at_hand[module] + rest
        prefix, statement = reach(scopes, scope, module)
        imports.extend(filter(None, [statement]))
        return prefix + rest

    return Spelled(_NAME_OR_STRING.sub(spell, move.new), imports)


def definition(move: Move, name: str, scopes: Scopes) -> str:
    """The source of a move's stand-in, under this name, for one file. Raises Unfit."""
    called = set(re.findall(r"(?<![\w.])(?<!def )(\w+)\(", move.stand_in[1]))
    for builtin in sorted(called & set(vars(builtins))):
        if any(isinstance(node, Definition) for node, _ in scopes.bindings(builtin, scopes.module)):
            raise Unfit(f"{scopes.source.path} hides the builtin `{builtin}`, which `{name}` needs")
    return move.stand_in[1].replace(move.stand_in[0], name, 1)


def reach(scopes: Scopes, scope: Scope, module: str) -> tuple[str, str]:
    """The code for a module in one scope, and the import to add for it, if any."""
    imports = all_imports(scopes.source)

    def is_only(variable: str, target: str) -> bool:
        """Whether nothing but imports of the target binds the variable."""
        theirs = {imported.alias for imported in imports if imported.target == target}
        return all(node in theirs for node, _ in scopes.bindings(variable, scope.owner(variable)))

    # A function runs after all the top-level imports; other code, surely after the leading ones.
    above = scopes.source.tree.body if scope.function else _leading_imports(scopes)
    for imported in imports:
        is_there = imported.statement in above and imported.full_name == module
        if is_there and is_only(imported.bound, imported.target):
            return module if imported.is_plain else imported.bound, ""
    top = module.partition(".")[0]
    if is_only(top, top):
        return module, f"import {module}"
    alias = f"_{module.replace('.', '_')}"
    return alias, f"import {module} as {alias}"


def _leading_imports(scopes: Scopes) -> list[ast.stmt]:
    body = scopes.source.tree.body
    return list(takewhile(lambda node: isinstance(node, ImportStatement) or is_string(node), body))


def _is_bound(scopes: Scopes, scope: Scope, name: str) -> bool:
    return bool(scopes.bindings(name, scope.owner(name)))


def move_for(dotted: str, moves: Sequence[Move]) -> Move | None:
    """The move of a name, or of the module or class that it lies in."""
    return next((move for move in moves if is_within(dotted, move.old)), None)
