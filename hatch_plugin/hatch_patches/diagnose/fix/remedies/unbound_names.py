"""The remedies for a name that is used and never imported."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from hatch_patches.analysis.modules.imports import all_imports
from hatch_patches.analysis.names.fallbacks import is_guarded
from hatch_patches.analysis.names.scopes import Scopes, word
from hatch_patches.checks.postmortem import Question, Raised
from hatch_patches.diagnose.fix.editing.edits import Replacement, add_import, replacing_all
from hatch_patches.diagnose.fix.editing.moves import spelled
from hatch_patches.diagnose.fix.evidence import table
from hatch_patches.diagnose.fix.evidence.candidates import Evidence
from hatch_patches.diagnose.fix.evidence.compatibility import misfit
from hatch_patches.diagnose.fix.evidence.providers import Provider
from hatch_patches.diagnose.fix.faults import Fault, find_fault
from hatch_patches.diagnose.fix.remedy import Declined, Remedy
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.diagnose.fix.uses import Use, files_with, runs_at
from hatch_patches.diagnose.scan.graph import is_test
from hatch_patches.syntax.package import Package

_EVERYDAY_MODULES = (
    *("abc", "collections", "collections.abc", "contextlib", "copy", "dataclasses", "datetime"),
    *("decimal", "enum", "functools", "io", "itertools", "pathlib", "urllib.parse"),
)


def unbound_names(sandbox: FixSandbox, raised: Raised) -> Iterator[Remedy]:
    name = raised.name
    if "NameError" not in raised.kinds or not name:
        return

    def look(scopes: Scopes, line: int, package: Package) -> bool:
        return any(runs_at(scopes, use.node, line) for use in _reads(scopes, name, package))

    if not (found := find_fault(sandbox, raised, look)):
        return
    fault = found[0]
    stars = {star.module for star in fault.scopes.stars}
    uses = [
        use._replace(is_guarded=False)
        if scopes is fault.scopes and runs_at(scopes, use.node, fault.site.line)
        else use
        for scopes in files_with(fault.package, word(name))
        # Another star import may well bring the name.
        if stars.issuperset(star.module for star in scopes.stars)
        for use in _reads(scopes, name, fault.package)
    ]
    uses = [use for use in uses if not use.is_guarded]
    yield from _lost(sandbox, fault, name, uses)
    yield from _never_imported(sandbox, fault, name, uses)


def _reads(scopes: Scopes, name: str, package: Package) -> list[Use]:
    """The reads of a global that the file does not bind."""
    reads = [] if scopes.bindings(name, scopes.module) else scopes.global_reads(name)
    return [
        Use(scopes, scope, node, name, None, is_guarded(scopes, node, package))
        for node, scope in reads
    ]


def _lost(sandbox: FixSandbox, fault: Fault, name: str, uses: Sequence[Use]) -> Iterator[Remedy]:
    """For a builtin of Python 2, or a name that a star import used to bring."""
    modules = [star.module for star in fault.scopes.stars]
    modules += ["builtins"] if table.name_move(f"builtins.{name}") else []
    for lack in sandbox.ask(Question(f"{module}.{name}") for module in modules).values():
        if not lack.missing.endswith(f".{name}"):
            continue
        provider = Provider(sandbox, lack.missing)
        named = [use._replace(dotted=lack.missing) for use in uses]
        evidence = Evidence(sandbox, provider, lack.missing, named, lack)
        move = evidence.move(sandbox.ask(evidence.questions()))
        if move and move.arguments is None:
            # One spelling must suit all of a file's scopes, and the longest does.
            spellings = [(use.scopes, spelled(move, use.scopes, use.scope)) for use in uses]
            new = dict(sorted(spellings, key=lambda pair: len(pair[1].code)))
            edits = replacing_all(Replacement(u.scopes, u.node, name, *new[u.scopes]) for u in uses)
            change = f"With {provider}, {move}."
            yield Remedy(fault.site, name, [change], edits, provider.triggers())


def _never_imported(
    sandbox: FixSandbox, fault: Fault, name: str, uses: Sequence[Use]
) -> Iterator[Remedy]:
    """Imports it as the distribution's other files do, or from the one that defines it; or else
    from the standard library."""
    statements = _as_others_import_it(name, fault.package) or _where_defined(name, fault.package)
    if not statements:
        is_module = all(use.outer() for use in uses) and sandbox.modules.locate(name)
        statements = {name: f"import {name}"} if is_module else {}
        if name[0].isupper() and all(_is_in_type(use) for use in uses):
            statements[f"typing.{name}"] = f"from typing import {name}"
        # A name that is merely read may be a variable that was never set.
        elif all(use.call or use.outer() or isinstance(use.parent, ast.ClassDef) for use in uses):
            statements |= {f"{at}.{name}": f"from {at} import {name}" for at in _EVERYDAY_MODULES}
    members = {outer.node.attr for use in uses if (outer := use.outer())}
    ends = ["", *(f".{member}" for member in members)]
    answers = sandbox.ask(Question(dotted + end) for dotted in statements for end in ends)
    things = {
        answers[Question(dotted)].identity: dotted
        for dotted in statements
        if all(answers[Question(dotted + end)].kind for end in ends)
        and not misfit(name, answers[Question(dotted)], uses)
    }
    if len(things) > 1:
        names = sorted(things.values())
        message = f"`{name}` is never imported, and may be {' or '.join(names)}"
        raise Declined("ambiguous", message, "choose one, and write an `add-import` edit", names)
    for dotted in things.values():
        paths = dict.fromkeys(use.path for use in uses)
        edits = [add_import(path, statements[dotted]) for path in paths]
        change = f"`{name}` is used and never imported."
        yield Remedy(fault.site, f"import-{name}", [change], edits)


def _as_others_import_it(name: str, package: Package) -> dict[str, str]:
    """The statements by which the files bind a name, by the full name of what each binds."""
    statements = {}
    for scopes in files_with(package, word(name)):
        for imported in all_imports(scopes.source):
            if imported.bound == name:
                origin = f"from {imported.module} " if imported.name else ""
                alias = name if imported.is_plain else ast.unparse(imported.alias)
                statements[imported.target] = f"{origin}import {alias}"
    return statements


def _where_defined(name: str, package: Package) -> dict[str, str]:
    """The statements that would take a function or a class from the files that define one."""
    files = files_with(package, rf"(?m)^(def|class) {name}\b")
    modules = [scopes.source.module for scopes in files if not is_test(scopes.source.module)]
    return {f"{module}.{name}": f"from {module} import {name}" for module in modules}


def _is_in_type(use: Use) -> bool:
    is_generic = isinstance(use.parent, ast.Subscript) and use.parent.value is use.node
    return (
        is_generic
        or any(isinstance(n, ast.arg) for n in use.scopes.ancestors(use.node))
        or (isinstance(use.parent, ast.AnnAssign | ast.FunctionDef | ast.Subscript | ast.Tuple))
    )
