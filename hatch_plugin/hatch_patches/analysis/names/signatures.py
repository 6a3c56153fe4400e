"""The arguments that a function takes, and whether a call fits them."""

from __future__ import annotations

import ast
from typing import NamedTuple

from hatch_patches.analysis.names.scopes import Def, Scope
from hatch_patches.syntax.search import has_decorator


class Signature(NamedTuple):
    positional: tuple[str, ...]
    keywords: frozenset[str]
    """The parameters that may be passed by name."""
    required: frozenset[str]
    has_star: bool
    has_double_star: bool

    @classmethod
    def of(cls, args: ast.arguments, *, is_bound: bool = False) -> Signature:
        """Without its first parameter if it `is_bound`, as a method is."""
        declared = [arg.arg for arg in (*args.posonlyargs, *args.args)]
        named = {arg.arg for arg in (*args.args, *args.kwonlyargs)}
        defaults = zip(args.kwonlyargs, args.kw_defaults, strict=True)
        required = {arg.arg for arg, default in defaults if not default}
        required.update(declared[is_bound : len(declared) - len(args.defaults)])
        return cls(
            tuple(declared[is_bound:]),
            frozenset(named.difference(declared[:is_bound])),
            frozenset(required),
            bool(args.vararg),
            bool(args.kwarg),
        )

    def takes(self, keyword: str) -> bool:
        return self.has_double_star or keyword in self.keywords

    def accepts(self, call: ast.Call) -> bool:
        """A `*` or `**` in the call may supply whatever is missing."""
        count = sum(not isinstance(argument, ast.Starred) for argument in call.args)
        keywords = {keyword.arg for keyword in call.keywords if keyword.arg}
        is_open = count + len(keywords) < len(call.args) + len(call.keywords)
        filled = self.positional[:count]
        return (
            (count == len(filled) or self.has_star)
            and all(map(self.takes, keywords))
            and self.keywords.isdisjoint(keywords.intersection(filled))
            and (is_open or self.required <= {*filled, *keywords})
        )


def signature_of(function: Scope) -> Signature:
    """A function's signature, or a method's as an instance offers it."""
    assert isinstance(function.node, Def) and function.outer
    is_method = isinstance(function.outer.node, ast.ClassDef)
    is_bound = is_method and not has_decorator(function.node, "staticmethod")
    return Signature.of(function.node.args, is_bound=is_bound)
