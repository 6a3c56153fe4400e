"""A module that is taken for its member of the same name, or the reverse, as `datetime` is."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from hatch_patches.analysis.modules.library import is_standard, standard_module
from hatch_patches.analysis.names.scopes import Scoped
from hatch_patches.analysis.names.variables import Variables
from hatch_patches.model.problems import Problem
from hatch_patches.plan.names.comparison import Comparison, name_problem


def mistaken_namesakes(change: Comparison) -> Iterator[Problem]:
    """A doubt for each name that is newly used as the other of the two."""
    for name in filter(is_standard, change.uses):
        mistaken = [use for use in change.uses[name] if is_mistaken(change.new, use)]
        if mistaken and not any(is_mistaken(change.old, use) for use in change.old.uses(name)):
            meant = f"the module `{name}` and `{name}.{name}`"
            message = f"`{name}` here would be the wrong one of {meant}"
            hint = "import the one that this line needs, under another name if both are needed"
            for use in mistaken:
                yield name_problem("changed-meaning", use, name, message, hint)


def is_mistaken(variables: Variables, use: Scoped) -> bool:
    """Whether a use would fail with what is imported, and work with its namesake."""
    name = use.node.id
    imports = [variables.scopes.import_of(node) for node in variables.reach(use)]
    targets = {imported and imported.target for imported in imports}
    if targets not in ({name}, {f"{name}.{name}"}) or not variables.is_evaluated(use):
        return False
    module = standard_module(name)
    if not (member := getattr(module, name, None)):
        return False
    bound, other = (module, member) if targets == {name} else (member, module)
    match variables.scopes.parent[use.node]:
        case ast.Attribute(attr=attribute, ctx=ast.Load()):
            return hasattr(other, attribute) and not hasattr(bound, attribute)
        case ast.Call(func=callee):
            return callee is use.node and bound is module
    return False
