"""Finds an edit's old code in another spelling, which shows that upstream has not fixed it."""

from __future__ import annotations

import ast
import builtins
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress

from hatch_patches.analysis.modules.imports import STAR, all_imports
from hatch_patches.analysis.modules.submodules import path_of
from hatch_patches.model.problems import Refusal
from hatch_patches.syntax.layout import dedent
from hatch_patches.syntax.nearest import Candidate, candidate
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.pattern import Pattern, hole, is_many, last_name, masked, pattern_of, same
from hatch_patches.syntax.search import Match, may_match, roots, search
from hatch_patches.syntax.source import Source

_DOTTED = re.compile(r"(?<![\w.])[^\W\d]\w*(?:\.[^\W\d]\w*)+")


def remnants(
    find: str, result: str, within: str | None, paths: Sequence[str], package: Package
) -> Iterator[Candidate]:
    """Places that still do what the pattern `find` does, and are not yet `result`."""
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
            nodes += _other_uses(old, new, source, within)
            if nodes and not is_common:
                done = {match.nodes[0] for match in search(new, source, within)}
                nodes = [node for node in nodes if node not in done]
            nodes += _mentions(dropped, old, source, within) if dropped else []
            yield from (candidate(source, node) for node in nodes)
    if head and "." in (name := _dotted(head)) and not within and not search(old, as_source(new)):
        yield from _moved(old, name.rpartition(".")[2], paths, package)
    others = sorted({*package.paths()} - {*paths}) if dropped and not within else []
    for source in _holding([dropped], others, package):
        with suppress(Refusal):
            yield from (candidate(source, match.nodes[0]) for match in search(old, source))


def as_source(pattern: Pattern) -> Source:
    """A pattern as a file, in which another pattern can be looked for."""
    return Source("", masked(pattern.code).encode())


def _other_uses(old: Pattern, new: Pattern, source: Source, within: str | None) -> list[ast.expr]:
    """Where the `a.f` of a pattern `a.f($X)` is called by keyword, passed on or looked up."""
    call = old.expression if isinstance(old.expression, ast.Call) else None
    head = call.func if call else old.expression
    if not head or "." not in (name := _dotted(head)):
        return []
    if call and (call.keywords or not all(map(hole, call.args))):
        return []
    if not _has_word(last_name(head), source):
        return []
    kept = {last_name(node) for node in _nodes(new)}
    names = {name, *_spellings(name, kept, source)} - set(map(_dotted, _nodes(new)))
    nodes = [node for root in roots(source, within) for node in ast.walk(root)]
    calls = {node.func: node for node in nodes if isinstance(node, ast.Call)}
    matched = {match.nodes[0] for match in search(old, source, within)}
    is_class = last_name(head)[0].isupper()
    found: list[ast.expr] = []
    for node in nodes:
        match node:
            case ast.Call(func=ast.Name("getattr"), args=[owner, ast.Constant(value=str(key))]):
                found += [node] if f"{_dotted(owner)}.{key}" in names else []
            case ast.Name(ctx=ast.Load()) | ast.Attribute(ctx=ast.Load()) if call:
                use = calls.get(node)
                # A class is also named as a base, in `isinstance` and in annotations.
                if _dotted(node) in names and (_is_alike(use, call) if use else not is_class):
                    found.append(use or node)
    return [node for node in found if node not in matched]


def _is_alike(call: ast.Call, pattern: ast.Call) -> bool:
    """Whether a call may pass what the pattern's does. More arguments may be upstream's fix."""
    is_open = any(isinstance(node, ast.Starred) for node in call.args)
    is_open = is_open or any(map(is_many, pattern.args))
    return is_open or len(call.args) + len(call.keywords) == len(pattern.args)


def _moved(old: Pattern, word: str, paths: Sequence[str], package: Package) -> Iterator[Candidate]:
    """The old code in what the searched files import by name from the package's other files."""
    others = sorted({*package.paths()} - {*paths})
    for other in _holding([word], others, package):
        with suppress(Refusal):
            stem = other.module.rpartition(".")[2]
            taken = {
                imported.name
                for source in _holding([stem], paths, package)
                for imported in all_imports(source)
                if imported.name and path_of(imported.module, package) == other.path
            }
            for name in sorted(taken):
                matches = [*search(old, other, name), *respelled(old.code, set(), other, name)]
                yield from (candidate(other, match.nodes[0]) for match in matches)
            for imported in all_imports(other) if taken else ():
                if imported.bound in taken and imported.name == word:
                    yield candidate(other, imported.statement)


def text_remnants(
    find: str, result: str, paths: Sequence[str], package: Package
) -> Iterator[Candidate]:
    """Like `remnants`, for literal text in Python files, in any layout and quotes."""
    yield from _loose_text(find, result, paths, package)
    try:
        old, new = Pattern(dedent(find)), Pattern(dedent(result))
    except SyntaxError:
        return
    if not old.body or not new.body or old.holes or new.holes or same(old.body, new.body):
        return
    # A mere word or string may as well be meant as a part of longer text.
    if isinstance(old.expression, ast.Name | ast.Constant):
        return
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
                    yield candidate(source, match.nodes[0])
    yield from remnants(old.code, new.code, None, paths, package)


def _loose_text(
    find: str, result: str, paths: Sequence[str], package: Package
) -> Iterator[Candidate]:
    """Text that need not parse, such as `verify=False)`, with other spaces, quotes or aliases."""
    if not result.strip() or re.search(_loosely(find), result) or not re.search(r"\w", find):
        return
    names = sorted(set(_DOTTED.findall(find)) - set(_DOTTED.findall(result)))
    kept = set(re.findall(r"\w+", result))
    for source in _holding(re.findall(r"\w+", find), paths, package):
        texts = {find}
        with suppress(Refusal):
            texts |= {
                find.replace(name, other)
                for name in names
                for other in _spellings(name, kept, source)
                if "." in other
            }
        for text in sorted(texts):
            for match in re.finditer(_loosely(text), source.text):
                first, last = source.line_of(match.start()), source.line_of(match.end() - 1)
                before = source.text[source.line_start(first) : match.start()]
                is_exact = match[0].splitlines() == find.strip().splitlines()
                if not is_exact and "#" not in before and not re.search(_loosely(result), match[0]):
                    yield Candidate(match[0], source, first, last)


def _loosely(text: str) -> str:
    """A regex for the words and signs of a text, with any spaces between them and either quote."""
    tokens = re.findall(r"\w+|\S", text)
    parts = ["['\"]" if token in "'\"" else re.escape(token) for token in tokens]
    return r"\s*".join(rf"\b{part}\b" if part.isidentifier() else part for part in parts)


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
