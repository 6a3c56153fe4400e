"""Names that cross files: what others take from a changed module, and what it takes anew."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from hatch_patches.analysis.modules.exports import any_star_may_bind, exports
from hatch_patches.analysis.modules.imports import STAR, all_imports
from hatch_patches.analysis.modules.submodules import has_submodule, path_of
from hatch_patches.analysis.names.flow import UNBOUND
from hatch_patches.analysis.names.scopes import Scoped, Scopes
from hatch_patches.analysis.names.unbound import failing_uses
from hatch_patches.analysis.names.variables import Variables
from hatch_patches.model.problems import Problem, Refusal, doubt
from hatch_patches.model.state import State
from hatch_patches.plan.names.comparison import Comparison, import_of
from hatch_patches.plan.names.unbound import HINT
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import Source, module_name

_MAY_HAVE_ANY_NAME = re.compile(
    rb"import\s*\*|__getattr__|globals\(|locals\(|vars\(|exec\(|modules"
)


def _lacks(change: Comparison, name: str) -> bool:
    """Whether the imported module is sure not to have this attribute."""
    new = change.new
    return (
        new.at_end(name) == UNBOUND
        and "__getattr__" not in new.module.bindings
        and not any_star_may_bind(new.scopes, name, change.package)
        and not change.writes_globals
        and not has_submodule(change.source, name, change.package)
    )


def lost_names(change: Comparison) -> list[str]:
    """The attributes that the module had, and would lack."""
    names = sorted(change.globals - {STAR})
    return [name for name in names if change.old.at_end(name) - UNBOUND and _lacks(change, name)]


def listed_in_vain(change: Comparison, lost: Collection[str]) -> Iterator[Problem]:
    """A problem for each name that `__all__` would newly promise in vain."""
    if "__all__" not in change.source.text or not (declared := exports(change.new.scopes)):
        return
    earlier = exports(change.old.scopes)
    for name, line in declared.listed.items():
        is_new = not earlier or name not in earlier.listed
        is_plain = declared.computed is None and "globals()" not in change.source.text
        is_in_doubt = (is_new and is_plain and name.isidentifier()) or _was_starred(change, name)
        if name in lost or (is_in_doubt and _lacks(change, name)):
            message = f"`{name}` is still taken from `{change.source.module}`, which would lack it"
            if is_new:
                message = f"`__all__` would list `{name}`, which nothing binds"
            yield _exported(change.source.path, line, name, message, certain=name in lost)


def _exported(path: str, line: int, name: str, message: str, *, certain: bool) -> Problem:
    if certain:
        return Problem(State.REFUSED, message, HINT, path, line, code="exported-name")
    return doubt("exported-name", f"{module_name(path)}:{name}", path, line, message, HINT)


def _was_starred(change: Comparison, name: str) -> bool:
    """Whether an `import *` may have bound the name, in a file whose stars have changed."""
    return STAR in change.globals and any_star_may_bind(change.old.scopes, name, change.package)


def unlisted_names(change: Comparison) -> list[str]:
    """The names that `import *` took from the module by its `__all__`, and no longer would."""
    if "__all__" not in change.source.text:
        return []
    was, now = exports(change.old.scopes), exports(change.new.scopes)
    return sorted(was.listed.keys() - now.listed) if was and now and not now.computed else []


def imported_in_vain(change: Comparison) -> Iterator[Problem]:
    """A doubt for each new import of a name that one of the distribution's modules lacks."""
    new, package = change.new, change.package
    known = {imported.full_name for imported in all_imports(change.old.scopes.source)}
    bindings = [
        node
        for pair in change.pairs
        for name in pair.rebound
        for node in pair.new.bindings.get(name, ())
    ]
    for imported in filter(None, (import_of(new.scopes, node) for node in bindings)):
        name = imported.name
        if not name or name == STAR or imported.full_name in known:
            continue
        if not (path := path_of(imported.module, package)) or path == change.source.path:
            continue
        data = package.read(path) or b""
        if re.search(rb"\b%s\b" % name.encode(), data) or _MAY_HAVE_ANY_NAME.search(data):
            continue
        is_there = name.startswith("__") or has_submodule(Source(path, b""), name, package)
        if not is_there and not _is_optional(new, imported.statement):
            message = f"`{name}` would be imported from `{imported.module}`, which lacks it"
            use = Scoped(imported.statement, new.scopes.around(imported.statement))
            yield change.problem("unbound-name", use, imported.full_name, message, HINT)


def _is_optional(variables: Variables, statement: ast.stmt) -> bool:
    """Whether a statement may fail, or stands under a test."""
    return bool([*variables.handlers(statement), *variables.conditions(statement)])


def left_users(
    after: Source,
    lost: Collection[str],
    unlisted: Collection[str],
    package: Package,
) -> Iterator[Problem]:
    """A problem for each place in the other files that takes a lost name from the module."""
    from hatch_patches.analysis.modules.references import references  # Slow to import.

    def problem(code: str, name: str, path: str, line: int, message: str) -> Problem:
        return doubt(code, f"{module_name(path)}:{name}", path, line, message, HINT)

    public = [name for name in lost if not name.startswith("_")]
    starred = unlisted if "__all__" in after.text else public
    for name, path, line in references(after, [*lost, STAR], package):
        if name != STAR:
            if not _copes(path, line, package):
                message = f"`{name}` is still taken from `{after.module}`, which would lack it"
                is_import = re.match(rb"from\b", (package.read(path) or b"").splitlines()[line - 1])
                yield _exported(path, line, name, message, certain=bool(is_import))
        elif starred:
            with suppress(Refusal):
                sibling = Source(path, package.read(path) or b"")
                for word, use_line in failing_uses(sibling, starred, package).items():
                    message = f"`{word}` would be used here, and nothing would bind it"
                    yield problem("unbound-name", word, path, use_line, message)


def _copes(path: str, line: int, package: Package) -> bool:
    """Whether a line that takes a name from a module is prepared for its absence."""
    with suppress(Refusal):
        source = Source(path, package.read(path) or b"")
        if re.search(r"\bhasattr\(|\bgetattr\([^,]*,[^,)]*,", source.line(line)):
            return True
        variables = Variables(Scopes(source), package.python)
        for statement in source.block_of:
            if statement.lineno == line and isinstance(statement, ast.ImportFrom):
                tests = [ast.unparse(test) for test, _ in variables.conditions(statement)]
                return bool(list(variables.handlers(statement))) or "TYPE_CHECKING" in str(tests)
    return False
