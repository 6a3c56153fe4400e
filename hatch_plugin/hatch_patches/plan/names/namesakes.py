"""A module that is taken for its member of the same name, or the reverse, as `datetime` is."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from importlib import import_module

from hatch_patches.analysis.names.scopes import Scoped
from hatch_patches.analysis.names.variables import Variables
from hatch_patches.model.problems import Problem
from hatch_patches.plan.names.comparison import Comparison, import_of

_NAMESAKES = {"array", "bisect", "copy", "datetime", "fnmatch", "getpass", "gettext", "glob"}
_NAMESAKES |= {"platform", "pprint", "random", "select", "shlex", "signal", "socket", "time"}


def mistaken_namesakes(change: Comparison) -> Iterator[Problem]:
    """A doubt for each name that is newly used as the other of the two."""
    for name in sorted(_NAMESAKES.intersection(change.uses)):
        mistaken = [use for use in change.uses[name] if _is_mistaken(change.new, use)]
        if mistaken and not any(_is_mistaken(change.old, use) for use in change.old.uses(name)):
            meant = f"the module `{name}` and `{name}.{name}`"
            message = f"`{name}` here would be the wrong one of {meant}"
            hint = "import the one that this line needs, under another name if both are needed"
            for use in mistaken:
                yield change.problem("changed-meaning", use, name, message, hint)


def _is_mistaken(variables: Variables, use: Scoped) -> bool:
    """Whether a use would fail with what is imported, and work with its namesake."""
    name = use.node.id
    imports = [import_of(variables.scopes, node) for node in variables.reach(use)]
    targets = {imported and imported.target for imported in imports}
    if targets not in ({name}, {f"{name}.{name}"}) or not variables.is_evaluated(use):
        return False
    module = import_module(name)
    member = getattr(module, name)
    bound, other = (module, member) if targets == {name} else (member, module)
    match variables.scopes.parent[use.node]:
        case ast.Attribute(attr=attribute, ctx=ast.Load()):
            return hasattr(other, attribute) and not hasattr(bound, attribute)
        case ast.Call(func=callee):
            return callee is use.node and bound is module
    return False
