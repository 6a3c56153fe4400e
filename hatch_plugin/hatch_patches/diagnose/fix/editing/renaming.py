"""The edits that carry one file's uses of a missing name over to what it is now."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import inf

from hatch_patches.analysis.modules.imports import STAR, Imported, all_imports, imported_by, spell
from hatch_patches.diagnose.fix.editing.edits import (
    Replacement,
    by_keyword,
    distinct,
    prelude,
    replacing,
    replacing_all,
)
from hatch_patches.diagnose.fix.editing.moves import Move, Spelled, definition, move_for, spelled
from hatch_patches.diagnose.fix.remedy import Unfit
from hatch_patches.diagnose.fix.uses import Use
from hatch_patches.drafts.writing import Table
from hatch_patches.syntax.module_names import is_within


def edits_in_all(uses: Sequence[Use], move: Move) -> list[Table]:
    """For the uses in any number of files. Raises Unfit."""
    paths = dict.fromkeys(use.path for use in uses if not use.is_guarded)
    files = ([use for use in uses if use.path == path] for path in paths)
    return [edit for file in files for edit in edits_for(move.old, file, [move])]


def edits_for(missing: str, uses: Sequence[Use], moves: Sequence[Move]) -> list[Table]:
    """`uses` are all those of one file; guarded ones stay as they are. Raises Unfit.

    `moves` has one move of the missing name, or one for each of some of its members.
    """
    scopes = uses[0].scopes
    imports = [use for use in uses if use.is_import and not use.is_guarded]
    reads = [use for use in uses if not use.is_import]
    # An import that fails takes its reads with it. If it stays or is mended, so do they.
    by_expression = [use for use in reads if not _is_bound_by(use, missing) and not use.is_guarded]
    if not any(move.is_name and f"{move.new} = " in scopes.text for move in moves):
        _refuse_monkey_patch(missing, by_expression)
    new_imports: dict[Use, str] = {}
    for use in imports:
        assert use.imported
        move = move_for(use.dotted, moves)
        own_reads = [read for read in reads if read.imported == use.imported]
        if move and move.arguments is None and not (use.imported.is_plain and "." in use.dotted):
            new_imports[use] = _rebinding(use, move)
        elif move or any(is_within(move.old, use.dotted) for move in moves):
            if use.imported.name == STAR:
                raise Unfit(f"{use.path}:{use.line}: a star import hides which names are used")
            by_expression += [read for read in own_reads if read not in by_expression]
            new_imports[use] = ""

    needed: dict[Imported | None, list[str]] = defaultdict(list)
    places = [place for move in moves for use in reads for place in _named_arguments(use, move)]
    dropped = {use.imported for use, code in new_imports.items() if not code}
    for use in by_expression:
        is_dropped = use.imported in dropped
        if replaced := _replacement(use, moves, keeps_its_import=not is_dropped):
            node, find, new = replaced
            places.append(Replacement(scopes, node, find, new.code))
            needed[use.imported if is_dropped else None] += new.imports
        elif is_dropped:
            raise Unfit(f"{use.path}:{use.line}: nothing replaces this use of {use.dotted}")
    edits = replacing_all(places)
    # An alias first: a name in `names` selects its aliases too.
    for use in sorted(new_imports, key=lambda use: not use.node.asname):
        code = new_imports[use] or "\n".join(_imports_instead(use, needed[use.imported], reads))
        edits += _import_edits(use, code, uses)
    edits += [prelude(uses[0].path, code) for code in dict.fromkeys(needed[None])]
    return distinct(edits)


def _named_arguments(read: Use, move: Move) -> Iterator[Replacement]:
    """For a call that gives by position what the new function takes only by keyword."""
    use = read.reaching(move.old) if move.keywords and not read.is_guarded else None
    start = move.keywords.count("")
    if use and use.call and len(use.call.args) > start:
        if any(isinstance(part, ast.Starred) for part in use.call.args):
            raise Unfit(f"{use.path}:{use.line}: `{move.new}` takes fewer arguments by position")
        find, new = by_keyword(move.keywords[: len(use.call.args)], start)
        written = ast.unparse(use.node)
        yield Replacement(use.scopes, use.call, f"{written}({find})", f"{written}({new})")


def _refuse_monkey_patch(missing: str, uses: Sequence[Use]) -> None:
    """Code that reads the name and then sets it means to change what the provider does. That
    still works only if it sets the new name too."""
    own = [use for use in uses if use.dotted == missing]
    stores = [use for use in own if isinstance(use.node.ctx, ast.Store)]
    if stores and stores[0].line >= min((u.line for u in own if u not in stores), default=inf):
        place = f"{stores[0].path}:{stores[0].line}"
        raise Unfit(f"{place}: it assigns to {missing}, which nothing reads now")


def _is_bound_by(use: Use, missing: str) -> bool:
    """Whether a read has its variable from an import of the missing name."""
    if use.imported and is_within(use.imported.full_name, missing):
        return True
    # Another module of the distribution has imported it, and is mended there.
    is_starred = use.imported and use.imported.name == STAR
    return use.is_handed_on or (isinstance(use.node, ast.Name) and not is_starred)


def _rebinding(use: Use, move: Move) -> str:
    """Statements that bind an import's variable to what its name is now."""
    assert use.imported
    variable, rest = use.imported.bound, use.dotted[len(move.old) :]
    module = move.modules.get(move.new, "") if move.is_name else ""
    parent, _, name = (move.new + rest).rpartition(".")
    if not module or not (module in (move.new, parent) or rest):
        if variable == STAR or rest:
            raise Unfit(f"{use.path}:{use.line}: `{move.new}` is no module")
        if move.new == move.stand_in[0]:
            return definition(move, variable, use.scopes)
        code, imports = spelled(move, use.scopes, use.scope)
        if code == f"builtins.{variable}":
            return f"from builtins import {variable}"
        return "\n".join([*imports, f"{variable} = {code}"])
    alias = "" if name == variable else f" as {variable}"
    return f"from {parent} import {name}{alias}" if parent else f"import {name}{alias}"


def _replacement(
    use: Use, moves: Sequence[Move], keeps_its_import: bool
) -> tuple[ast.AST, str, Spelled] | None:
    """The node to replace for a read, its pattern, and the new code."""
    for move in moves:
        if not (reached := use.reaching(move.old)):
            continue
        if not isinstance(reached.node.ctx, ast.Load):
            return None
        written = ast.unparse(reached.node)
        holder = {move.old.rpartition(".")[0]: written.rpartition(".")[0]}
        at_hand = holder if keeps_its_import and "." in written else {}
        new = spelled(move, use.scopes, use.scope, at_hand)
        if move.arguments is None:
            return reached.node, written, new
        if not reached.call:
            raise Unfit(f"{use.path}:{use.line}: only a call of {move.old} can be replaced")
        return reached.call, f"{written}({move.arguments})", new
    return None


def _imports_instead(use: Use, needed: Sequence[str], reads: Sequence[Use]) -> Iterator[str]:
    """The imports for the place of one that goes. `import a.gone` may be what binds `a`."""
    assert use.imported
    yield from dict.fromkeys(needed)
    top = use.imported.bound
    if use.imported.is_plain and top != use.dotted and f"import {top}" not in needed:
        is_bound = any(code.startswith(f"import {top}.") for code in needed)
        if not is_bound and len(use.scopes.reads(top)) > len(reads):
            yield f"import {top}"


def _import_edits(use: Use, code: str, uses: Sequence[Use]) -> list[Table]:
    imported = use.imported
    assert imported
    twins = [other for other in uses if other.is_import and other.dotted == use.dotted]
    if any(twin.is_guarded for twin in twins):
        others = [i for i in imported_by(use.scopes.source, imported.statement) if i != imported]
        new = "\n".join(filter(None, [spell(others), code]))
        return replacing(use.scopes, [imported.statement], ast.unparse(imported.statement), new)
    edit = {"files": use.path, "module": imported.module}
    is_alone = sum(other.is_from(imported.module) for other in all_imports(use.scopes.source)) == 1
    if imported.name or not is_alone:
        has_aliases = len({twin.node.asname for twin in twins}) > 1
        edit["names"] = (has_aliases and imported.alias.asname) or imported.alias.name
    if code:
        return [{"op": "replace-import", **edit, "with": code}]
    return [{"op": "remove-import", **edit}]
