"""Replaces a pattern's matches by a template, with the captured code in its holes."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from hatch_patches.model.change import Splice, spliced
from hatch_patches.model.problems import Refusal
from hatch_patches.syntax.commas import punctuation, without_item
from hatch_patches.syntax.fitting import fitted, locate, nodes_in_strings
from hatch_patches.syntax.layout import dedent, reindent
from hatch_patches.syntax.pattern import Pattern, hole, is_many, masked, parameters_hole, unmasked
from hatch_patches.syntax.search import Match, expressions
from hatch_patches.syntax.source import Definition, Source, parse, spans_any
from hatch_patches.syntax.splicer import Splicer

_COMMENT = re.compile(r"#[^\r\n]*")
_TRAILING_COMMENT = re.compile(r"[ \t;]*#[^\r\n]*")


def is_statement(match: Match) -> bool:
    """Whether a matched expression is a statement of its own."""
    return isinstance(holder := match.statements[0], ast.Expr) and holder.value is match.nodes[0]


def is_decorator(match: Match) -> bool:
    holder = match.statements[0]
    return isinstance(holder, Definition) and match.nodes[0] in holder.decorator_list


def rewrite(source: Source, matches: Sequence[Match], template: Pattern) -> Sequence[Splice]:
    """The splices for these matches. A match may lie inside another only in what that captures."""
    by_node: dict[ast.AST, Match] = {match.nodes[0]: match for match in matches}
    lines = sorted(match.statements[0].lineno for match in matches)
    holders = [statement for statement in source.tree.body if spans_any(statement, lines)]
    return _rewrite_below(source, holders, by_node, template)


def _outermost(nodes: Sequence[ast.AST], matches: Mapping[ast.AST, Match]) -> Iterator[Match]:
    """The matches at or below these nodes that lie inside no other match."""
    pending = list(reversed(nodes))
    taken: set[ast.AST] = set()
    while pending:
        if match := matches.get(node := pending.pop()):
            taken.update(match.nodes)
            yield match
        elif node not in taken:
            pending += reversed(list(ast.iter_child_nodes(node)))


def _rewrite_below(
    source: Source, nodes: Sequence[ast.AST], matches: Mapping[ast.AST, Match], template: Pattern
) -> Sequence[Splice]:
    splicer = Splicer(source)
    for match in _outermost(nodes, matches):
        first = match.nodes[0]
        try:
            code = _Filling(source, match, matches, template).code()
        except SyntaxError as error:
            raise Refusal(
                f"`with` is not valid Python once its holes are filled: {error.msg}",
                "use each `$$$NAME` where the kind of thing that it captures can stand",
                source.path,
                match.line,
                code="would-not-compile",
            ) from None
        if isinstance(first, ast.stmt) or is_statement(match):
            _replace_statements(splicer, source, match.statements, code)
        elif code:
            splice = fitted(source, match.statements[0], first, code)
            splicer.splice(splice.start, splice.end, splice.text)
        else:
            splicer.splice(*_decorator_lines(source, first), "")
    return splicer.change().splices


def _decorator_lines(source: Source, decorator: ast.expr) -> tuple[int, int]:
    """The span to delete with a decorator: its lines, or only up to a comment beside it."""
    start, end = source.span(decorator)
    at = source.text.rindex("@", 0, start)
    for _ in range(punctuation(source, at, start).count("(")):
        end = source.text.index(")", end) + 1
    if comment := _TRAILING_COMMENT.match(source.text, end):
        return at, source.text.index("#", comment.start())
    return source.line_start(source.line_of(at)), source.line_start(source.line_of(end) + 1)


def _replace_statements(
    splicer: Splicer, source: Source, statements: Sequence[ast.stmt], code: str
) -> None:
    first, last = statements[0], statements[-1]
    start, end = source.span(first)[0], source.span(last)[1]
    kinds = [type(statement) for statement in parse(code).body]
    if source.is_elif(first) and code.startswith("if") and kinds == [ast.If]:
        code = f"el{code}"
    elif kinds and first is not last and _is_alone(source, first) and _is_alone(source, last):
        # One splice leaves no blank lines behind; the comments between them go on top.
        gaps = [
            (source.span(above)[1], source.span(below)[0]) for above, below in pairwise(statements)
        ]
        comments = [text for gap in gaps for text in _COMMENT.findall(source.text, *gap)]
        code = "\n".join([*(comment for comment in comments if comment not in code), code])
    else:
        if code and not kinds:  # Only comments, which cannot be a block's body.
            splicer.insert_before(first, code)
        splicer.replace(statements, code if kinds else "")
        return
    indent = source.indent(source.line_of(start))
    splicer.splice(start, end, reindent(code, indent, source.newline(start)))


def _is_alone(source: Source, statement: ast.stmt) -> bool:
    """Whether a statement shares its logical line with no other code."""
    end = source.span(statement)[1]
    rest = punctuation(source, end, source.line_start(source.line_of(end) + 1))
    is_continued = source.continues(source.line_of(end) + 1)
    return source.starts_line(statement) and not rest.strip() and not is_continued


class _Filling:
    """Fills a template's holes for one match, rewriting the matches inside what it captured."""

    def __init__(
        self, source: Source, match: Match, matches: Mapping[ast.AST, Match], template: Pattern
    ) -> None:
        self._source = source
        self._match = match
        self._matches = matches
        self._template = template

    def code(self) -> str:
        code = self._template.code
        if not self._template.holes:
            return code
        code = self._without_empty_lists(masked(code))
        template = Source("with", code.encode())
        splicer = Splicer(template)
        for part in ast.walk(template.tree):
            if isinstance(part, ast.arguments) and part.vararg and (name := parameters_hole(part)):
                start, end = template.span(part.vararg)
                splicer.splice(start - 1, end, self._parameters(name))
        for node, statement in expressions(template.tree):
            if not (name := hole(node)):
                continue
            nodes = self._match.captures[name]
            if nodes and isinstance(nodes[0], ast.arguments):
                raise SyntaxError(f"`{name}` holds parameters")
            takes_statements = hole(statement) == name
            if nodes and isinstance(nodes[0], ast.stmt) != takes_statements:
                held = "no statements" if takes_statements else "statements"
                raise SyntaxError(f"`{name}` holds {held}")
            if takes_statements:
                splicer.replace([statement], self._statements(nodes) if nodes else "")
            elif is_many(node):
                indent = template.indent(node.lineno)
                splicer.splice(
                    *locate(template, statement, node), reindent(self._items(nodes), indent)
                )
            else:
                splice = self._fitted(template, statement, node, nodes[0])
                splicer.splice(splice.start, splice.end, splice.text)
        code = unmasked(spliced(code, splicer.change().splices)).strip()
        parse(code)
        return code

    def _parameters(self, name: str) -> str:
        nodes = self._match.captures[name]
        if not nodes or not isinstance(nodes[0], ast.arguments):
            raise SyntaxError(f"`{name}` holds no parameters")
        return ast.unparse(nodes[0])

    def _fitted(
        self, template: Source, statement: ast.stmt, node: ast.expr, value: ast.AST
    ) -> Splice:
        try:
            return fitted(template, statement, node, self._items([value]))
        except Refusal as refusal:
            if refusal.problem.path != template.path:
                raise
            raise SyntaxError(unmasked(refusal.problem.message)) from None

    def _without_empty_lists(self, code: str) -> str:
        """Takes out, with its comma, each `$$$NAME` in a list that has captured nothing."""
        template = Source("with", code.encode())
        for holder in ast.walk(template.tree):
            if not isinstance(holder, ast.Call | ast.ClassDef | ast.List | ast.Tuple | ast.Set):
                continue
            for item in ast.iter_child_nodes(holder):
                is_item = isinstance(item, ast.Starred) and is_many(item)
                if is_item and not self._match.captures[str(hole(item))]:
                    if isinstance(holder, ast.Tuple | ast.Set):  # Here commas decide the type.
                        start, end = template.span(item)
                        return self._without_empty_lists(f"{code[:start]}*(){code[end:]}")
                    splices = without_item(template, holder, item)
                    return self._without_empty_lists(spliced(code, splices))
        return code

    def _text(self, nodes: Sequence[ast.AST], start: int, end: int) -> str:
        """The text from `start` to `end`, with the matches below these nodes rewritten."""
        splices = _rewrite_below(self._source, nodes, self._matches, self._template)
        return spliced(self._source.text, splices, start, end)

    def _items(self, nodes: Sequence[ast.AST]) -> str:
        """An expression, or arguments with the layout and comments between them."""
        source = self._source
        holder = self._statement_of(nodes[0])
        if nodes[0] in nodes_in_strings(holder):
            return ", ".join(self._item_in_string(holder, node) for node in nodes)
        start, end = source.span(nodes[0])[0], source.span(nodes[-1])[1]
        text = self._text(nodes, start, end)
        if len(nodes) > 1:  # A node's span leaves out the parentheses around it.
            first = punctuation(source, source.span(nodes[0])[1], source.span(nodes[1])[0])
            last = punctuation(source, source.span(nodes[-2])[1], source.span(nodes[-1])[0])
            text = "(" * first.count(")") + text + ")" * last.count("(")
        return reindent(text, "", old=source.indent(source.line_of(start)))

    def _statement_of(self, node: ast.AST) -> ast.stmt:
        if isinstance(self._match.nodes[0], ast.expr):
            return self._match.statements[0]
        value = node.value if isinstance(node, ast.keyword) else node
        pairs = (pair for top in self._match.statements for pair in expressions(top))
        return next(
            (holder for inner, holder in pairs if inner is value), self._match.statements[0]
        )

    def _item_in_string(self, holder: ast.stmt, node: ast.AST) -> str:
        prefix = "*" if isinstance(node, ast.Starred) else ""
        if isinstance(node, ast.keyword):
            prefix = f"{node.arg}=" if node.arg else "**"
        value = node.value if isinstance(node, ast.keyword | ast.Starred) else node
        assert isinstance(value, ast.expr)
        return prefix + self._text([value], *locate(self._source, holder, value))

    def _statements(self, nodes: Sequence[ast.AST]) -> str:
        """Statements at column 0, with the comments that would go when the match does."""
        source = self._source
        start, end = source.span(nodes[0])[0], source.span(nodes[-1])[1]
        floor = source.span(self._match.nodes[0])[0]
        if end < source.span(self._match.nodes[-1])[1]:
            comment = _TRAILING_COMMENT.match(source.text, end)
            end = comment.end() if comment else end
        line = source.line_of(start)
        if not source.starts_line(nodes[0]):
            return dedent(self._text(nodes, start, end))
        while source.line_start(line) > floor and _is_comment_line(source.line(line - 1)):
            line -= 1
        code = dedent(self._text(nodes, source.line_start(line), end))
        return re.sub(r"(?m)^elif\b", "if", code, count=1) if source.is_elif(nodes[0]) else code


def _is_comment_line(text: str) -> bool:
    """Whether a line is surely a comment. One with triple quotes could be the end of a string."""
    return text.lstrip().startswith("#") and not re.search("\"{3}|'{3}", text)
