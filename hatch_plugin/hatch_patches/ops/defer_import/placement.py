"""Where in a function a deferred import goes: into each branch that needs it."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from itertools import takewhile

from hatch_patches.analysis.names.handlers import may_catch_failed_import
from hatch_patches.analysis.names.scopes import Scope, Scopes, position
from hatch_patches.syntax.source import Definition, Try, blocks, clauses

_Loop = ast.For | ast.AsyncFor | ast.While
_With = ast.With | ast.AsyncWith
_Exit = ast.Return | ast.Raise | ast.Continue | ast.Break
_Block = list[ast.stmt]


def anchors(scopes: Scopes, host: Scope, uses: Sequence[ast.AST]) -> list[ast.stmt]:
    """The statements that the import goes before, in the order of the text.

    Every way to a use passes one. An `elif` is among them only if all the branches before it
    leave the block, so that it can become an `if`.
    """
    assert isinstance(host.node, Definition)
    return _Placement(scopes, host, uses).within(host.node.body)


class _Placement:
    def __init__(self, scopes: Scopes, host: Scope, uses: Sequence[ast.AST]) -> None:
        self._source = scopes.source
        self._users = {scopes.statement(use) for use in uses}
        """The statements that make a use themselves, as an `if` does in its condition."""
        self._holders = {
            node
            for use in uses
            for node in takewhile(lambda node: node is not host.node, scopes.ancestors(use))
        }

    def within(self, block: _Block) -> list[ast.stmt]:
        found: list[ast.stmt] = []
        for index, statement in enumerate(block):
            if statement in self._holders:
                inner = self._inside(statement)
                # Where the way on needs the import anyway, one is enough.
                if inner is None or self._needs(block[index + 1 :], after=statement):
                    return [*found, statement]
                found += inner
        return found

    def _inside(self, statement: ast.stmt) -> list[ast.stmt] | None:
        """The anchors in a statement's own blocks; None if the import must come before it."""
        if statement in self._users or isinstance(statement, Definition):
            return None
        if isinstance(statement, ast.If):
            return self._in_branches(statement)
        if isinstance(statement, _Loop | Try | _With) and self._holds(statement.body):
            if may_catch_failed_import(statement):
                return None
            if not isinstance(statement, _With) and self._needs(statement.body):
                return None
        return [anchor for block in _blocks_of(statement) for anchor in self.within(block)]

    def _in_branches(self, statement: ast.If) -> list[ast.stmt] | None:
        if self._needs([statement]):
            return None
        found: list[ast.stmt] = []
        all_leave = True
        for link in self._chain(statement):
            if link in self._users:
                return [*found, link] if all_leave and self._source.starts_line(link) else None
            found += self.within(link.body)
            all_leave = all_leave and isinstance(link.body[-1], _Exit)
        return found + self.within(link.orelse)

    def _chain(self, statement: ast.If) -> Iterator[ast.If]:
        """An `if`, and its `elif`s."""
        yield statement
        while statement.orelse and self._source.is_elif(following := statement.orelse[0]):
            assert isinstance(following, ast.If)
            yield (statement := following)

    def _holds(self, block: _Block) -> bool:
        return not self._holders.isdisjoint(block)

    def _needs(self, block: _Block, after: ast.stmt | None = None) -> bool:
        """Whether every way through a block, and through `after` first, comes to a use."""
        if after and _may_leave(after):
            return False
        for statement in block:
            if statement in self._holders and self._always_uses(statement):
                return True
            if _may_leave(statement):
                return False
        return False

    def _always_uses(self, statement: ast.stmt) -> bool:
        if statement in self._users or isinstance(statement, Definition):
            return True
        if isinstance(statement, ast.If):
            for link in self._chain(statement):
                if link in self._users or not self._needs(link.body):
                    return link in self._users
            return self._needs(link.orelse)
        return isinstance(statement, Try | _With | _Loop) and self._needs(statement.body)


def _blocks_of(statement: ast.stmt) -> list[_Block]:
    """A statement's own blocks, in the order of the text."""
    own = [body for owner, body in blocks(statement) if owner in (statement, *clauses(statement))]
    return sorted(own, key=lambda body: position(body[0]))


def _may_leave(statement: ast.stmt) -> bool:
    """Whether the statement after this one may not be reached."""
    if isinstance(statement, Definition):
        return False
    inner = (node for block in blocks(statement) for node in block.body)
    return any(isinstance(node, _Exit) for node in (statement, *inner))
