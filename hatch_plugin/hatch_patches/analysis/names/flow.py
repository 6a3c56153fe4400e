"""Reaching definitions: which bindings of a variable may be in force at a point of its scope."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, partial

from hatch_patches.analysis.names.conditions import outcome
from hatch_patches.analysis.names.handlers import handlers_of
from hatch_patches.analysis.names.scopes import (
    Def,
    Scope,
    Scopes,
    is_deletion,
    position,
    written_name,
)
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.pattern import last_name
from hatch_patches.syntax.source import Try, blocks

Reach = frozenset[ast.AST | None]
"""Bindings, with None for a path on which there is none. Empty where no path leads."""
UNBOUND: Reach = frozenset([None])
_DEAD: Reach = frozenset()

_Loop = ast.For | ast.AsyncFor | ast.While
_Holder = ast.stmt | ast.ExceptHandler | ast.match_case
_EXITS = ("exit", "quit", "sys.exit", "os._exit", "os.abort", "assert_never", "typing.assert_never")


class Paths:
    """The ways through one scope, whichever variable is followed along them."""

    def __init__(self, scopes: Scopes, scope: Scope, package: Package) -> None:
        self.scopes, self.scope = scopes, scope
        self.outcome = partial(outcome, scopes, package=package)
        self._exits: dict[int, ast.stmt | None] = {}
        self.jumps: dict[int, set[ast.stmt]] = defaultdict(set)
        """By the `id` of each block in a loop, its statements that hold `break` or `continue`."""
        for node in scope.nodes:
            if isinstance(node, ast.Break | ast.Continue):
                for holder in self.holders(node):
                    if isinstance(holder, ast.stmt):
                        owner, body = scopes.source.block_of[holder]
                        self.jumps[id(body)].add(holder)
                        if isinstance(owner, _Loop) and body is owner.body:
                            break

    def holders(self, node: ast.AST) -> list[ast.AST]:
        """The scope's statements and clauses that hold a node, from the inside out."""
        found: list[ast.AST] = []
        for holder in self.scopes.ancestors(node):
            if holder is self.scope.node:
                break
            if isinstance(holder, _Holder):
                found.append(holder)
        return found

    def exit(self, body: list[ast.stmt]) -> ast.stmt | None:
        """The first statement of a block after which the next never runs."""
        if id(body) not in self._exits:
            self._exits[id(body)] = next(filter(self._leaves, body), None)
        return self._exits[id(body)]

    @cached_property
    def _never_return(self) -> set[str]:
        """The names that only such functions of the file have as never return."""
        functions = [node for node in self.scopes.source.block_of if isinstance(node, Def)]
        return {f.name for f in functions} - {f.name for f in functions if _may_return(f)}

    def _leaves(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Return() | ast.Raise() | ast.Break() | ast.Continue():
                return True
            case ast.Assert():
                return self.outcome(statement.test) is False
            case ast.Expr(value=ast.Call() as call):
                # Only at the end of a branch, so that a name's other function hides no fault.
                owner, body = self.scopes.source.block_of[statement]
                if owner is not self.scope.node and statement is body[-1]:
                    return (
                        written_name(call) in _EXITS or last_name(call.func) in self._never_return
                    )
            case ast.If():
                while self.exit(statement.body):  # A chain of `elif` may be too long to recurse.
                    match statement.orelse:
                        case [ast.If() as branch]:
                            statement = branch
                        case last:
                            return bool(self.exit(last))
        return False


class Flow:
    """Follows one variable, through only those statements that bind it or hold one of `sites`."""

    def __init__(self, paths: Paths, name: str, sites: Iterable[ast.AST]) -> None:
        self._paths = paths
        self.at: dict[ast.AST, Reach] = defaultdict(frozenset)
        """What is in force just before each site, and each binding."""
        self._statements: dict[int, set[ast.stmt]] = defaultdict(set)
        self._events: dict[ast.AST, list[tuple[ast.AST, bool]]] = defaultdict(list)
        self._bound_in: dict[ast.AST, set[ast.AST]] = defaultdict(set)
        self._breaks: list[Reach] = []
        bindings = paths.scope.bindings.get(name, [])
        given = frozenset(node for node in bindings if isinstance(node, ast.arg))
        for node in sites:
            self._note(node, binds=False)
        for node in bindings:
            parent = paths.scopes.parent.get(node)
            only_declares = isinstance(parent, ast.AnnAssign) and not parent.value
            if node not in given and not only_declares:
                self._note(node, binds=True)
        scope = paths.scope.node
        assert isinstance(scope, ast.Module | ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        self.end = self._block(scope.body, given or UNBOUND)
        """What is in force when the scope has run to its end."""

    def _note(self, node: ast.AST, *, binds: bool) -> None:
        holders = self._paths.holders(node)
        self._events[holders[0]].append((node, binds))
        for holder in holders:
            if binds and not is_deletion(node):
                self._bound_in[holder].add(node)
            if isinstance(holder, ast.stmt):
                self._statements[id(self._paths.scopes.source.block_of[holder].body)].add(holder)

    def _block(self, body: list[ast.stmt], state: Reach) -> Reach:
        last = self._paths.exit(body)
        statements = self._statements[id(body)] | self._paths.jumps[id(body)]
        for statement in sorted(statements, key=position):
            if not state or (last and position(statement) > position(last)):
                break
            state = self._statement(statement, state)
        return _DEAD if last else state

    def _own(self, holder: ast.AST, state: Reach) -> Reach:
        """The state after a simple statement, or after the header of a compound one."""
        for node, binds in sorted(self._events.get(holder, ()), key=self._order) if state else ():
            self.at[node] = self.at[node] or state
            if binds:
                state = UNBOUND if is_deletion(node) else frozenset([node])
        return state

    def _order(self, event: tuple[ast.AST, bool]) -> tuple[int, int, int]:
        """Reads come before the statement's targets, but after a walrus or a pattern."""
        node, binds = event
        parent = self._paths.scopes.parent.get(node)
        if binds and (isinstance(parent, ast.NamedExpr) or isinstance(node, ast.pattern)):
            return 0, *position(node)
        in_with = isinstance(self._paths.holders(node)[0], ast.With | ast.AsyncWith)
        return 2 if binds and not in_with else 1, *position(node)

    def _statement(self, statement: ast.stmt, entry: Reach) -> Reach:
        if isinstance(statement, _Loop):
            return self._loop(statement, entry)
        if isinstance(statement, Try):
            return self._try(statement, entry)
        state = self._own(statement, entry)
        match statement:
            case ast.If():
                always = self._paths.outcome(statement.test)
                taken = self._block(statement.body, _DEAD if always is False else state)
                return taken | self._block(statement.orelse, _DEAD if always else state)
            case ast.With() | ast.AsyncWith():
                end = self._block(statement.body, state)
                return end | state if any(handlers_of(statement)) else end
            case ast.Match():
                ends = [self._block(case.body, self._own(case, state)) for case in statement.cases]
                last = statement.cases[-1]
                is_total = isinstance(last.pattern, ast.MatchAs) and not last.guard
                return (_DEAD if is_total else state).union(*ends)
            case ast.Break() if self._breaks:
                self._breaks[-1] |= state
        return state

    def _loop(self, loop: _Loop, entry: Reach) -> Reach:
        self._breaks.append(_DEAD)
        again = entry | self._bound_in[loop]
        # What a `for` iterates over is evaluated once, before any round.
        head = self._own(loop, again if isinstance(loop, ast.While) else entry)
        is_target = any(binds for _, binds in self._events.get(loop, ()))
        self._block(loop.body, head if is_target else again)
        broken = self._breaks.pop()
        if isinstance(loop, ast.While):
            done = _DEAD if self._paths.outcome(loop.test) else head
        else:
            # Code that reads a loop's variable afterwards knows that there is a round.
            done = again - UNBOUND if is_target else again
        return broken | self._block(loop.orelse, done)

    def _try(self, statement: Try, entry: Reach) -> Reach:
        state = self._block(statement.orelse, self._block(statement.body, entry))
        can_fail = not all(map(_cannot_fail, statement.body))
        failed = entry.union(*(self._bound_in[inner] for inner in statement.body))
        for handler in statement.handlers if can_fail else ():
            end = self._block(handler.body, self._own(handler, failed))
            is_deleted = end and (handler, True) in self._events.get(handler, ())
            state |= UNBOUND if is_deleted else end
        end = self._block(statement.finalbody, state or failed)
        return end if state else _DEAD


def _may_return(function: Def) -> bool:
    """False if it says so, or ends in an exit or a `raise` that does not mark it as abstract."""
    if function.returns and last_name(function.returns) in ("NoReturn", "Never"):
        return False
    match function.body[-1]:
        case ast.Raise(ast.expr() as error) if written_name(error) != "NotImplementedError":
            pass
        case ast.Expr(ast.Call() as call) if written_name(call) in _EXITS:
            pass
        case _:
            return True
    return any(isinstance(node, ast.Return) for _, body in blocks(function) for node in body)


def _cannot_fail(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(value=ast.Constant()):
            return True
        case ast.Assign(targets=[ast.Name()], value=ast.Constant()):
            return True
    return False
