"""Names that cross files: what others take from a changed module."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from hatch_patches.analysis.modules.attributes import has_name, starred
from hatch_patches.analysis.modules.exports import exports
from hatch_patches.analysis.modules.imports import STAR
from hatch_patches.analysis.modules.library import Library
from hatch_patches.analysis.modules.submodules import has_submodule
from hatch_patches.analysis.names.flow import UNBOUND
from hatch_patches.analysis.names.scopes import Scopes
from hatch_patches.analysis.names.unbound import failing_uses
from hatch_patches.model.problems import Problem, Refusal, doubt
from hatch_patches.model.state import State
from hatch_patches.plan.names.comparison import Comparison
from hatch_patches.plan.names.new_imports import may_fail
from hatch_patches.plan.names.unbound import HINT
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import Source, module_name


def _lacks(change: Comparison, name: str) -> bool:
    """Whether nothing is seen to give the imported module this attribute."""
    new = change.new
    return (
        new.at_end(name) == UNBOUND
        and "__getattr__" not in new.module.bindings
        and not starred(change.library, new.scopes, name)
        and not has_submodule(change.source, name, change.package)
        and not _is_set_at_run_time(change, name)
    )


def _is_set_at_run_time(change: Comparison, name: str) -> bool:
    """Whether the module writes to its globals, and still binds the name in some other way."""
    scopes = change.new.scopes.mentioning(re.escape(name))
    return any(name in scope.bindings for scope in scopes) and change.dynamic.may_set(name)


def lost_names(change: Comparison) -> list[str]:
    """The attributes that the module had, and is not seen to have any longer."""
    names = sorted(change.globals - {STAR})
    return [name for name in names if change.old.at_end(name) - UNBOUND and _lacks(change, name)]


def unbound_exports(change: Comparison, lost: Collection[str]) -> Iterator[Problem]:
    """A problem for each name that `__all__` would newly list, although the module lacks it."""
    source, new = change.source, change.new.scopes
    if "__all__" not in source.text or not (declared := exports(new)):
        return
    earlier = exports(change.old.scopes)
    for name, line in declared.listed.items():
        message = f"`{name}` is still taken from `{source.module}`, which would lack it"
        if is_new := not earlier or name not in earlier.listed:
            message = f"`__all__` would list `{name}`, which nothing binds"
        is_touched = (is_new and not declared.computed) or _was_starred(change, name)
        if name in lost or (is_touched and has_name(change.library, new, name) is False):
            certain = name in lost and has_name(Library(change.package), new, name) is False
            yield _problem("exported-name", source.path, line, name, message, certain)


def _was_starred(change: Comparison, name: str) -> bool:
    """Whether an `import *` may have bound the name, in a file whose stars have changed."""
    return STAR in change.globals and starred(change.library, change.old.scopes, name) is not False


def _problem(code: str, path: str, line: int, name: str, message: str, certain: bool) -> Problem:
    if certain:
        return Problem(State.REFUSED, message, HINT, path, line, code=code)
    user = module_name(path) if path.endswith(".py") else path.rpartition("/")[2]
    return doubt(code, f"{user}:{name}", path, line, message, HINT)


def unlisted_names(change: Comparison) -> list[str]:
    """The names that `import *` took from the module by its `__all__`, and no longer would."""
    if "__all__" not in change.source.text:
        return []
    was, now = exports(change.old.scopes), exports(change.new.scopes)
    return sorted(was.listed.keys() - now.listed) if was and now and not now.computed else []


def left_users(
    after: Source, lost: Collection[str], unlisted: Collection[str], package: Package
) -> Iterator[Problem]:
    """A problem for each place in the other files that takes a lost name from the module."""
    from hatch_patches.analysis.modules.references import references  # Slow to import.

    public = [name for name in lost if not name.startswith("_")]
    by_star = unlisted if "__all__" in after.text else public
    for name, path, line in references(after, [*lost, STAR], package):
        if name != STAR:
            if (fails := _fails(path, line, package)) is not False:
                message = f"`{name}` is still taken from `{after.module}`, which would lack it"
                certain = bool(fails) and has_name(Library(package), Scopes(after), name) is False
                yield _problem("exported-name", path, line, name, message, certain)
        elif by_star:
            with suppress(Refusal):
                for word, use_line in failing_uses(package.source(path), by_star, package).items():
                    message = f"`{word}` would be used here, and nothing would bind it"
                    yield _problem("unbound-name", path, use_line, word, message, False)


def _fails(path: str, line: int, package: Package) -> bool | None:
    """Whether a line that takes a name from a module fails without it; None if it may."""
    with suppress(Refusal):
        source = package.source(path)
        if re.search(r"\bhasattr\(|\bgetattr\([^,]*,[^,)]*,", source.line(line)):
            return False
        for statement in source.block_of:
            if statement.lineno == line and isinstance(statement, ast.ImportFrom):
                if may_fail(Scopes(source), statement, package):
                    return False
                return statement in source.tree.body or None
    return None
