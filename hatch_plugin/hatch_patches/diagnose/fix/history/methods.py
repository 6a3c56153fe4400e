"""What the last release that had a method shows of how to do without it."""

from __future__ import annotations

import ast
import re

from hatch_patches.analysis.names.scopes import Def
from hatch_patches.diagnose.fix.editing.moves import Move
from hatch_patches.diagnose.fix.history.copying import copied
from hatch_patches.diagnose.fix.history.names import Former
from hatch_patches.diagnose.fix.history.parameters import Parameters
from hatch_patches.diagnose.fix.history.search import Break
from hatch_patches.diagnose.fix.history.shims import essence, kinds_of
from hatch_patches.diagnose.fix.remedy import Unfit


def sibling_move(found: Break, old: str) -> Move | None:
    """The move to the other attribute of the same class, for which `old` stood."""
    method, kind = found.old.find(old), found.new.find(old.rpartition(".")[0])
    former = method and Former(found, method)
    for name in (*former.same(), *former.likely()) if former else ():
        new = name.rpartition(".")[2]
        mine, theirs = found.new.member(kind, new), found.new.find(name)
        if mine and theirs and mine.name == theirs.name:
            return Move(old, f"$X.{new}", f"the source of {found.old}")
    return None


def copied_method(found: Break, old: str, user: str) -> Move:
    """The move to a function that does what the method did. Raises Unfit."""
    method, kind = found.old.find(old), found.new.find(old.rpartition(".")[0])
    is_plain = method and isinstance(method.node, ast.FunctionDef) and method.node.args.args
    if not (method and is_plain) or kinds_of(method) - {"property"}:
        raise Unfit(f"`{old}` was no plain method in {found.old}")
    classes = "".join(ast.unparse(base.node) for base in found.new.classes(kind))
    code, own = ast.unparse(essence(found.old, method)), method.node.args.args[0].arg
    for name in re.findall(rf"\b{own}\.(\w+)", code):
        if not found.new.member(kind, name) and not re.search(rf"self\.{name}( =|:) ", classes):
            raise Unfit(f"`{old}` of {found.old} used `{name}`, which is gone too")
    for call in (node for node in ast.walk(method.node) if isinstance(node, ast.Call)):
        holder, _, name = ast.unparse(call.func).partition(".")
        callee = found.new.member(kind, name) if holder == own else None
        if callee and isinstance(callee.node, Def) and not Parameters([callee]).accepts(call):
            raise Unfit(f"`{old}` of {found.old} called `{name}` in a way that is gone too")
    move = copied(found, method, old, user)
    if "property" in kinds_of(method):
        return move._replace(new=f"{move.new}($X)")
    return move._replace(new=f"{move.new}($X, $$$REST)", arguments="$$$REST")
