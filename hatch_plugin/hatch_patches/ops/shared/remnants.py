"""Finds an edit's old code in another spelling, which shows that upstream has not fixed it."""

from __future__ import annotations

import ast
import builtins
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress

from hatch_patches.analysis.imports import STAR, all_imports
from hatch_patches.model.problems import Refusal
from hatch_patches.syntax.layout import dedent
from hatch_patches.syntax.nearest import Candidate, candidate
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.pattern import Pattern, hole, last_name, pattern_of, same
from hatch_patches.syntax.search import Match, may_match, roots, search
from hatch_patches.syntax.source import Source


def remnant(
    find: str, result: str, within: str | None, paths: Sequence[str], package: Package
) -> Candidate | None:
    """The first place that still does what the pattern `find` does, and is not yet `result`."""
    old, new = Pattern(find), Pattern(result)
    kept = {last_name(node) for node in _nodes(new)}
    head = old.expression.func if isinstance(old.expression, ast.Call) else old.expression
    # Code as common as `$X.item()` is no evidence while anything has the name that it replaces.
    is_common = _is_commonplace(new)
    dropped = last_name(head) if head and not hole(head) and is_common else ""
    dropped = "" if dropped in kept or hasattr(builtins, dropped) else dropped
    words = [last_name(node) for node in _nodes(old) if last_name(node) and not hole(node)]
    for source in _holding(words, paths, package):
        with suppress(Refusal):
            nodes = [match.nodes[0] for match in respelled(find, kept, source, within)]
            if nodes and not is_common:
                done = {match.nodes[0] for match in search(new, source, within)}
                nodes = [node for node in nodes if node not in done]
            nodes += _mentions(dropped, old, source, within) if dropped else []
            if nodes:
                return candidate(source, nodes[0])
    others = sorted({*package.paths()} - {*paths}) if dropped and not within else []
    for source in _holding([dropped], others, package):
        with suppress(Refusal):
            for match in search(old, source):
                return candidate(source, match.nodes[0])
    return None


def text_remnant(
    find: str, result: str, paths: Sequence[str], package: Package
) -> Candidate | None:
    """Like `remnant`, for literal text that is a piece of Python, in any layout and quotes."""
    try:
        old, new = Pattern(dedent(find)), Pattern(dedent(result))
    except SyntaxError:
        return None
    if not old.body or not new.body or old.holes or new.holes or same(old.body, new.body):
        return None
    # A mere word or string may as well be meant as a part of longer text.
    if isinstance(old.expression, ast.Name | ast.Constant):
        return None
    words = [last_name(node) for node in _nodes(old) if last_name(node)]
    for source in _holding(words, paths, package):
        with suppress(Refusal):
            if not may_match(old, source):
                continue
            done = {
                node
                for match in search(new, source)
                for top in match.nodes
                for node in ast.walk(top)
            }
            for match in search(old, source):
                text = source.text[source.span(match.nodes[0])[0] : source.span(match.nodes[-1])[1]]
                if match.nodes[0] not in done and dedent(find).split() != text.split():
                    return candidate(source, match.nodes[0])
    return remnant(old.code, new.code, None, paths, package)


def _holding(words: Sequence[str], paths: Sequence[str], package: Package) -> Iterator[Source]:
    """The Python files that hold one of the words, one at a time and kept by nothing."""
    for path in paths:
        data = package.read(path) if path.endswith(".py") else None
        with suppress(Refusal):
            source = Source(path, data or b"")
            if any(word in source.words for word in words):
                yield source


def respelled(find: str, kept: set[str], source: Source, within: str | None) -> Iterator[Match]:
    """The matches of a pattern with one of its names written another way.

    `kept` are the names that the edit's result has too, and that alone therefore show nothing.
    """
    nodes = _nodes(pattern_of(find))
    inner = {node.value for node in nodes if isinstance(node, ast.Attribute)}
    for dotted in sorted({name for node in nodes if node not in inner and (name := _dotted(node))}):
        written = re.compile(rf"(?<![\w.$]){re.escape(dotted)}\b")
        for spelling in sorted(set(_spellings(dotted, kept, source)) - {dotted}):
            with suppress(SyntaxError):
                if (code := written.sub(spelling, find)) != find:
                    yield from search(Pattern(code), source, within)


def _nodes(pattern: Pattern) -> list[ast.AST]:
    return [node for statement in pattern.body for node in ast.walk(statement)]


def _dotted(node: ast.AST) -> str:
    """The text of `a` or `a.b.c`; empty for any other node, and if `a` is a hole."""
    if isinstance(node, ast.Attribute):
        return f"{owner}.{node.attr}" if (owner := _dotted(node.value)) else ""
    return node.id if isinstance(node, ast.Name) and not node.id.startswith("_hp_") else ""


def _is_commonplace(pattern: Pattern) -> bool:
    """Whether code names nothing but builtins and the attributes of its holes."""
    names = [_dotted(node) for node in _nodes(pattern) if isinstance(node, ast.Name)]
    return all(hasattr(builtins, name) for name in names if name)


def _spellings(dotted: str, kept: set[str], source: Source) -> Iterator[str]:
    """What the file's imports and aliases may let it write for a dotted name."""
    root, dot, rest = dotted.partition(".")
    last = dotted.rpartition(".")[2]
    if not _has_word(last, source):
        return
    imports = all_imports(source)
    aliases = [(imported.bound, imported.target) for imported in imports if imported.bound != STAR]
    for statement in source.block_of:
        match statement:
            case ast.Assign(targets=[target], value=value) if _dotted(target) and _dotted(value):
                aliases.append((_dotted(target), _dotted(value)))
    origins = {root, *(imported.target for imported in imports if imported.bound == root)}
    if rest and not any(imported.bound == root for imported in imports):
        tops = {imported.module.partition(".")[0] for imported in imports}
        origins |= {top for top in tops if _abbreviates(root, top)}
    for full in (origin + dot + rest for origin in origins):
        yield full
        for alias, meaning in aliases:
            if f"{full}.".startswith(f"{meaning}."):
                yield alias + full.removeprefix(meaning)
        if last not in kept:
            stars = [imported.module for imported in imports if imported.bound == STAR]
            yield from (full.removeprefix(f"{module}.") for module in stars)
    # Upstream may take it from another module of the same package now.
    packages = {origin.partition(".")[0] for origin in origins}
    for imported in imports if last not in kept else ():
        is_related = imported.module.partition(".")[0] in packages
        if imported.name == last and (is_related or not rest):
            yield imported.bound
        elif is_related and imported.bound != STAR:
            yield f"{imported.full_name if imported.is_plain else imported.bound}.{last}"


def _has_word(word: str, source: Source) -> bool:
    """False if the file cannot name this, which spares parsing it."""
    if not word.isascii():
        return word in source.words
    return re.search(rf"{word}(?<!\w{word})\b", source.words) is not None


def _abbreviates(short: str, module: str) -> bool:
    """Whether a name is like `np` for `numpy`."""
    return re.match(".*".join(map(re.escape, short)), module) is not None


def _mentions(word: str, old: Pattern, source: Source, within: str | None) -> list[ast.expr]:
    """Where code names a word, or hands it to `getattr`, outside the matches of `old`."""
    if not _has_word(word, source):
        return []
    matched = {node for match in search(old, source, within) for node in ast.walk(match.nodes[0])}
    found: list[ast.expr] = []
    for node in (node for root in roots(source, within) for node in ast.walk(root)):
        match node:
            case ast.Name(ctx=ast.Load()) | ast.Attribute(ctx=ast.Load()) if (
                last_name(node) == word
            ):
                found.append(node)
            case ast.Call(func=ast.Name(id="getattr"), args=[_, ast.Constant(value=key), *_]):
                found += [node] if key == word else []
    # `itertools.product` is not `numpy.product`, and neither is a variable of that name.
    imports = all_imports(source)
    standard = {i.bound for i in imports if i.module.partition(".")[0] in sys.stdlib_module_names}
    is_unrelated = word not in {imported.bound for imported in imports}
    others = (standard | {word} if is_unrelated else standard) - set(map(_dotted, _nodes(old)))
    return [
        node
        for node in found
        if node not in matched and _dotted(node).partition(".")[0] not in others
    ]
