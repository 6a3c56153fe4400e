"""insert-code: adds statements beside a match, or at the start or end of a body."""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hatch_patches.model.keys import Params, choice, optional, required
from hatch_patches.model.problems import Problem
from hatch_patches.model.state import State
from hatch_patches.ops.shared.base import COUNT, FILES, WITHIN, Found, Miss, Op, exactly_one
from hatch_patches.ops.shared.code_keys import CODE, PATTERN
from hatch_patches.ops.shared.misses import definition_miss, pattern_miss
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.pattern import Pattern, same
from hatch_patches.syntax.preamble import insert_at, preamble_length
from hatch_patches.syntax.search import definitions, search
from hatch_patches.syntax.source import Definition, Source, parse
from hatch_patches.syntax.splicer import Splicer

_JUMPS = ast.Return | ast.Raise | ast.Continue | ast.Break


class InsertCode(Params):
    files = FILES
    code = required("code", CODE, "The statements to insert.")
    before = optional(
        "before", PATTERN, "Insert before the statement that holds this code pattern."
    )
    after = optional("after", PATTERN, "Insert after the statement that holds this code pattern.")
    at = optional("at", choice("start", "end"), "Insert at this end of the file, or of `within`.")
    within = WITHIN
    count = COUNT

    @property
    def pattern(self) -> str:
        """The pattern in `before` or `after`; empty if the edit has `at`."""
        return self.before or self.after or ""


class _Gap(NamedTuple):
    """The place in front of `body[position]`, or after the last statement."""

    body: list[ast.stmt]
    position: int
    anchor: ast.stmt | None = None

    @property
    def line(self) -> int:
        beside = self.anchor or (self.body[max(self.position - 1, 0)] if self.body else None)
        return beside.lineno if beside else 1


def _gaps(edit: InsertCode, source: Source) -> Iterator[_Gap]:
    within = edit.within
    if edit.at:
        for owner in definitions(source, within) if within else [source.tree]:
            body = owner.body
            yield _Gap(body, len(body) if edit.at == "end" else preamble_length(body))
        return
    matches = search(Pattern(edit.pattern), source, within)
    for anchor in dict.fromkeys(match.statements[0 if edit.before else -1] for match in matches):
        body = source.block_of[anchor].body
        position = source.position_of(anchor)
        yield _Gap(body, position + 1 if edit.after else position, anchor)


def _find(edit: InsertCode, path: str, package: Package) -> Found:
    source, code = package.source(path), parse(edit.code).body
    goes_above = bool(edit.before) or edit.at == "end"
    fixed, open_gaps = [], []
    present: set[ast.AST] = set()
    for gap in _gaps(edit, source):
        start = gap.position - len(code) if goes_above else gap.position
        if start >= 0 and same(there := gap.body[start : start + len(code)], code):
            fixed.append(gap.line)
            present.update(node for statement in there for node in ast.walk(statement))
        else:
            open_gaps.append(gap)

    # Code that upstream has already inserted may itself match the pattern.
    targets = [gap for gap in open_gaps if gap.anchor not in present]
    splicer = Splicer(source)
    for gap in targets:
        if edit.before:
            splicer.insert_before(gap.body[gap.position], edit.code)
        else:
            insert_at(splicer, gap.body, gap.position, edit.code)
    problems = [problem for gap in targets for problem in _refusals(gap, source)]
    change = splicer.change() if targets else None
    return Found([gap.line for gap in targets], fixed, change, problems)


def _refusals(gap: _Gap, source: Source) -> Iterator[Problem]:
    if gap.position and isinstance(jump := gap.body[gap.position - 1], _JUMPS):
        word = type(jump).__name__.lower()
        message = f"the code would never run, as it would follow `{word}`"
        hint = f"insert it with `before` and a pattern for that `{word}`"
        yield Problem(State.REFUSED, message, hint, source.path, jump.lineno, code="bad-place")
    elif gap.anchor and gap.position < preamble_length(gap.body):
        owner = source.block_of[gap.anchor].owner
        if isinstance(owner, ast.Module | Definition):
            message = "the code would come before a docstring or a `__future__` import"
            yield Problem(
                State.REFUSED,
                message,
                'use `at = "start"`',
                source.path,
                gap.line,
                code="bad-place",
            )


def _miss(edit: InsertCode, paths: Sequence[str], package: Package) -> Miss:
    within = edit.within
    if not edit.at:
        return pattern_miss(edit.pattern, within, paths, package)
    expected = f"the {edit.at} of " + (f"`{within}`" if within else "a file")
    undefined = definition_miss(expected, within, paths, package) if within else None
    return undefined or Miss(expected)


OP = Op(
    "Inserts statements.",
    InsertCode,
    _find,
    _miss,
    lambda edit: exactly_one(edit, "before", "after", "at"),
)
