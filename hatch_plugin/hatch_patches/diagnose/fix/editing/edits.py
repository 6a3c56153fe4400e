"""Edits that change some places of one file, and no others."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from hatch_patches.analysis.names.scopes import Scopes
from hatch_patches.diagnose.fix.remedy import Unfit
from hatch_patches.drafts.writing import Table
from hatch_patches.model.change import spliced
from hatch_patches.syntax.pattern import Pattern
from hatch_patches.syntax.rewriting import rewrite
from hatch_patches.syntax.search import Match, search
from hatch_patches.syntax.source import parse


def add_import(path: str, code: str) -> Table:
    return {"op": "add-import", "files": path, "code": code}


def prelude(path: str, code: str) -> Table:
    """The edit that gives a file an import, or a definition."""
    if code.startswith(("import ", "from ")):
        return add_import(path, code)
    return {"op": "insert-code", "files": path, "at": "start", "code": code}


def replace_code(path: str, find: str, new: str, count: int | str, within: str = "") -> Table:
    place = {"files": path, "within": within} if within else {"files": path}
    return {"op": "replace-code", **place, "find": find, "with": new, "count": count}


def by_keyword(names: Sequence[str], start: int) -> tuple[str, str]:
    """The old and the new pattern of arguments, where those from `start` on get their names."""
    holes = [f"$P{number}" for number in range(len(names))]
    named = [*holes[:start], *map("{}={}".format, names[start:], holes[start:])]
    return ", ".join([*holes, "$$$LAST"]), ", ".join([*named, "$$$LAST"])


def keyword_patterns(
    old: str, new: str = "", value: str = "$VALUE", new_value: str = "$VALUE"
) -> tuple[str, str]:
    """The old and the new pattern of arguments, where a keyword is renamed or else dropped."""
    instead = f" {new}={new_value}," if new else ""
    return f"$$$FIRST, {old}={value}, $$$LAST", f"$$$FIRST,{instead} $$$LAST"


class Replacement(NamedTuple):
    scopes: Scopes
    node: ast.AST
    find: str
    new: str
    """Both are patterns."""
    needs: Sequence[str] = ()
    """The imports and the definitions that the new code needs, and that the file lacks."""


def replacing_all(places: Iterable[Replacement]) -> list[Table]:
    """Raises Unfit."""
    groups: dict[tuple[Scopes, str, str], list[ast.AST]] = defaultdict(list)
    preludes = []
    for scopes, node, find, new, needs in places:
        groups[scopes, find, new].append(node)
        preludes += [prelude(scopes.source.path, code) for code in needs]
    edits = (replacing(scopes, nodes, find, new) for (scopes, find, new), nodes in groups.items())
    return [*chain(*edits), *distinct(preludes)]


def distinct(edits: Sequence[Table]) -> list[Table]:
    return [edit for index, edit in enumerate(edits) if edit not in edits[:index]]


def replacing(scopes: Scopes, nodes: Collection[ast.AST], find: str, new: str) -> list[Table]:
    """`replace-code` edits for these matches of `find`, as wide as they can be. Raises Unfit."""
    source = scopes.source
    matches = search(Pattern(find), source)
    wanted = [match for match in matches if match.nodes[0] in nodes]
    if len(wanted) < len(set(nodes)):
        raise Unfit(f"{source.path}: not every use has the form `{find}`")
    if len(wanted) == len(matches):
        return [replace_code(source.path, find, new, len(matches))]
    edits: list[Table] = []
    done: set[ast.AST] = set()
    for match in wanted:
        if match.nodes[0] not in done:
            edit, covered = _narrowed(scopes, match, wanted, find, new)
            edits.append(edit)
            done |= covered
    return edits


def _narrowed(
    scopes: Scopes, match: Match, wanted: Sequence[Match], find: str, new: str
) -> tuple[Table, set[ast.AST]]:
    """An edit for one match that takes in no unwanted one, and the matches that it covers."""
    source, within = scopes.source, scopes.around(match.statements[0]).name
    every = {found.nodes[0] for found in search(Pattern(find), source)}
    for old, replacement in _widenings(scopes, match, wanted, find, new):
        places = search(Pattern(old), source, within or None)
        inside = {node for place in places for node in ast.walk(place.nodes[0])} & every
        if match.nodes[0] in inside and inside <= {found.nodes[0] for found in wanted}:
            return replace_code(source.path, old, replacement, len(places), within), inside
    # The head of a `class` or a `def` is no code pattern.
    on_line = [found for found in wanted if found.line == match.line]
    old = source.line(match.line).strip()
    if source.text.count(old) == 1 and all(m.nodes[0].end_lineno == m.line for m in on_line):
        start, end = source.line_start(match.line), source.line_start(match.line + 1)
        text = spliced(source.text, rewrite(source, on_line, Pattern(new)))
        line = text[start : len(text) - len(source.text) + end].strip()
        edit = {"op": "replace-text", "files": source.path, "find": old, "with": line}
        return edit, {found.nodes[0] for found in on_line}
    raise Unfit(f"{source.path}:{match.line}: no edit can tell this use from one that must stay")


def _widenings(
    scopes: Scopes, match: Match, wanted: Sequence[Match], find: str, new: str
) -> Iterator[tuple[str, str]]:
    """The old and the new code of a match, and then of each larger part of its statement."""
    yield find, new
    source, statement = scopes.source, match.statements[0]
    for holder in list(scopes.ancestors(match.nodes[0]))[1:]:
        is_simple = holder is statement and "body" not in statement._fields
        if is_simple or isinstance(holder, ast.Call | ast.Compare | ast.BinOp | ast.List):
            start, end = source.span(holder)
            inner = set(ast.walk(holder))
            splices = rewrite(source, [m for m in wanted if m.nodes[0] in inner], Pattern(new))
            after = len(source.text) - end
            text = spliced(source.text, splices)[start : -after or None]
            yield ast.unparse(holder), ast.unparse(parse(text if is_simple else f"({text})"))
        if holder is statement:
            return
