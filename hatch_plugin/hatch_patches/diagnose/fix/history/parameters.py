"""Compares a function's parameters in two releases, and says how an old call is written now."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hatch_patches.analysis.modules.definitions import Defined, Definitions
from hatch_patches.analysis.names.scopes import Def, parameters, word
from hatch_patches.analysis.names.signatures import signature_of as own_signature
from hatch_patches.diagnose.fix.evidence import messages
from hatch_patches.diagnose.fix.history.shims import kinds_of, own_parameters, texts_in
from hatch_patches.syntax.search import defaults_of

VALUE = "$VALUE"
_WARNING = re.compile(r"(warnings\.)?warn\(|import ")


class Parameters(NamedTuple):
    """Those of a function; or of a class, and of the bases to which it hands `**keywords`."""

    functions: Sequence[Defined]

    @property
    def positional(self) -> list[str]:
        return list(own_signature(self.functions[0].body).positional)

    @property
    def named(self) -> dict[str, Defined]:
        """Each parameter's function."""
        return {
            parameter.arg: function
            for function in self.functions[::-1]
            for parameter in own_parameters(function)
            if parameter not in (function.node.args.vararg, function.node.args.kwarg)
        }

    def default(self, name: str) -> str:
        default = defaults_of(self.named[name].node).get(name)
        return ast.unparse(default) if default else ""

    def takes(self, keyword: str) -> bool:
        """A decorator that has the keyword as a string takes it for the function."""
        decorators = (part for function in self.functions for part in function.node.decorator_list)
        is_open = self.functions[-1].node.args.kwarg
        return bool(
            keyword in self.named or is_open or any(keyword in texts_in(d) for d in decorators)
        )

    @property
    def required(self) -> list[str]:
        own = [name for name, function in self.named.items() if function is self.functions[0]]
        return [name for name in own if not self.default(name)]

    def accepts(self, call: ast.Call) -> bool:
        taken = frozenset(k.arg for k in call.keywords if k.arg and self.takes(k.arg))
        own = own_signature(self.functions[0].body)
        return own._replace(keywords=taken, has_double_star=False).accepts(call)

    def reading(self, name: str, *, with_tests: bool = True) -> list[str]:
        """The code around each read of a parameter, with `_` for its name."""
        function = self.named[name]
        reads = function.scopes.reads(name)
        nodes = [node for node, scope in reads if scope.owner(name) is function.body]
        nodes = [node for node in nodes if with_tests or not _is_test_or_warning(function, node)]
        # Of an `if`, the first line is without the body.
        around = (ast.unparse(function.scopes.parent[node]).partition("\n")[0] for node in nodes)
        return sorted(re.sub(rf"(?<![^\W_]){name}\b", "_", code) for code in around)


def _is_test_or_warning(function: Defined, read: ast.AST) -> bool:
    statement = function.scopes.statement(read)
    return isinstance(statement, ast.If) or bool(_WARNING.match(ast.unparse(statement)))


def signature_of(release: Definitions, dotted: str) -> Parameters | None:
    """None unless the source shows them."""
    thing = release.find(dotted)
    if thing and isinstance(thing.node, Def):
        owner, _, name = thing.name.rpartition(".")
        if thing.scope is thing.scopes.module:
            return Parameters([thing])
        thing = release.find(owner)
    else:
        name = "__init__"
    functions: list[Defined] = []
    for kind in release.classes(thing):
        found = release.member(kind, name)
        if (
            found
            and isinstance(found.node, Def)
            and all(f.node is not found.node for f in functions)
        ):
            functions.append(found)
            rest = found.node.args.kwarg
            if not rest or not re.search(rf"\.{name}\(.*\*\*{rest.arg}\)", ast.unparse(found.node)):
                break
    return Parameters(functions) if functions else None


def is_hidden(release: Definitions, dotted: str) -> bool:
    """Whether a function may take other arguments than its source shows, as under a decorator."""
    signature = signature_of(release, dotted)
    return not signature or any(
        len(function.node.decorator_list) > len(kinds_of(function))
        for function in signature.functions
    )


class Successor(NamedTuple):
    """What a keyword has become."""

    keyword: str
    """Empty if it had no effect."""
    value: str = VALUE
    """An expression in full names, of the old value."""
    is_narrower: bool = False
    """Whether the new keyword may not take every value that the old one took."""


def successor(
    release: Definitions, old: Parameters, new: Parameters, keyword: str
) -> Successor | None:
    """By what the old function did with it; by what it said; or by the new one's doing the same."""
    function = old.named.get(keyword, old.functions[-1])
    others = [name for name in new.named if name != keyword]
    if assigned := {
        pair for pair in _assignments(function, keyword) if pair[0] in {*others} & {*old.named}
    }:
        name, code = assigned.pop()
        is_simple = not assigned and not re.search(r"(?<![\w.$'])(?!not\b)[A-Za-z_]", code)
        return Successor(name, code) if is_simple else None
    for text in texts_in(function.node):
        if re.search(rf"\b{keyword}\b", text) and (wrapped := _wrapped(release, function, text)):
            return wrapped if wrapped.keyword in others else None

    def is_used_alike(name: str) -> bool:
        """Whether the old function did nothing with the value that is not done with this one's."""
        done = (sides.reading(name) for sides in (old, new) if name in sides.named)
        own = old.reading(keyword, with_tests=False) if keyword in old.named else []
        return set(own) <= {code for reading in done for code in reading}

    told = [name for name in _told(function, keyword) if name in others]
    names = [name for name in _alternatives(function, keyword) if name in others]
    if len(names := names or list(filter(is_used_alike, told))) == 1:
        hints = {p.arg: p.annotation and ast.dump(p.annotation) for p in parameters(function.node)}
        own_hint = hints.get(keyword)
        return Successor(names[0], is_narrower=hints.get(names[0], own_hint) != own_hint)
    if keyword not in old.named or names or told:
        return None
    alike = [
        name
        for name in others
        if name not in old.named and old.reading(keyword)
        if (new.default(name), new.reading(name)) == (old.default(keyword), old.reading(keyword))
    ]
    if len(alike) == 1:
        return Successor(alike[0])
    return Successor("") if _is_ignored(function, keyword) else None


def _assignments(function: Defined, keyword: str) -> Iterator[tuple[str, str]]:
    """Each variable that is computed from the keyword's value, and how."""
    for node in ast.walk(function.node):
        match node:
            case ast.Assign([ast.Name(name)], value) if not isinstance(
                value, ast.BoolOp | ast.IfExp
            ):
                code, count = re.subn(rf"{word(keyword)}(?!['=])", VALUE, ast.unparse(value))
                yield from [(name, code)] if count else []


def _alternatives(function: Defined, keyword: str) -> set[str]:
    """The names that a function's code, or a decorator's, takes in the keyword's place."""
    nodes = list(ast.walk(function.node))
    tests = [node.test for node in nodes if isinstance(node, ast.If | ast.IfExp)]
    groups = [texts_in(decorator) for decorator in function.node.decorator_list]
    for node in nodes:
        match node:
            case ast.BoolOp(ast.Or(), values) if node not in tests:
                groups.append(list(map(ast.unparse, values)))
            case ast.IfExp(_, first, second):
                groups.append([ast.unparse(first), ast.unparse(second)])
    return {name for group in groups if keyword in group for name in group}


def _told(function: Defined, keyword: str) -> set[str]:
    """The names that a function's warnings and its docstring give for a keyword."""
    texts = texts_in(function.node)
    about_it = [text for text in texts if re.match(rf"(The )?\W*{keyword}\b", text)]
    offered = [name for text in about_it for name in messages.replacements_in(text)]
    return {*offered, *(name for text in texts for name in messages.renamed_in(text, keyword))}


def _wrapped(release: Definitions, function: Defined, text: str) -> Successor | None:
    """For a warning that shows the new form, as in `use 'transport=Transport(app=...)'`."""
    match = re.search(r"(\w+)=([\w.]+)\((\w+=)?\.\.\.\)", text)
    thing = match and release.meaning(
        function.scopes, function.scope, ast.parse(match[2], mode="eval").body
    )
    return (
        Successor(match[1], f"{release.spellings(thing)[0]}({match[3] or ''}{VALUE})")
        if match and thing
        else None
    )


def _is_ignored(function: Defined, keyword: str) -> bool:
    """Whether all that a parameter does is to draw a warning."""
    if "locals()" in ast.unparse(function.node) or function.node.decorator_list:
        return False
    for node, scope in function.scopes.reads(keyword):
        statement = function.scopes.statement(node)
        steps = statement.body + statement.orelse if isinstance(statement, ast.If) else [statement]
        is_warning = all(_WARNING.match(ast.unparse(s)) for s in steps)
        if scope.owner(keyword) is function.body and not is_warning:
            return False
    return True
