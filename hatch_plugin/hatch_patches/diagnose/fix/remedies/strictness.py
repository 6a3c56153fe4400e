"""The remedies for three things that Python took until 3.10, and that mean only one thing."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterator
from functools import partial

from hatch_patches.analysis.modules.definitions import definitions_in
from hatch_patches.analysis.names.scopes import Scopes
from hatch_patches.checks.postmortem import Question, Raised
from hatch_patches.diagnose.fix.editing.edits import add_import, distinct, replace_code, replacing
from hatch_patches.diagnose.fix.editing.moves import reach
from hatch_patches.diagnose.fix.evidence.providers import Provider
from hatch_patches.diagnose.fix.faults import Fault, faults_of, find_fault
from hatch_patches.diagnose.fix.remedy import Remedy, Trigger
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.diagnose.fix.uses import files_with, places_with
from hatch_patches.drafts.writing import Table
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.pattern import last_name

_FLAGS = re.compile(r"(?<!\\)\(\?([aiLmsux]+)\)")


def mutable_defaults(sandbox: FixSandbox, raised: Raised) -> Iterator[Remedy]:
    """For a dataclass field whose default cannot be hashed."""
    match = re.match(r"mutable default <class '.*'> for field (\w+)", raised.message)
    if not match or not (fault := next(faults_of(sandbox, raised), None)):
        return
    files = list(files_with(fault.package, "dataclass"))
    unhashable = {
        node.name
        for scopes in files
        for node, decorator in _dataclasses(scopes)
        if not re.search(r"frozen=True|unsafe_hash=True|eq=False", decorator)
    }
    unhashable |= {
        last_name(default.func)
        for node, _ in _dataclasses(fault.scopes)
        for field, default in _defaults(node)
        if ast.unparse(field.target) == match[1] and _is_at(node, fault.site.line)
    }
    if edits := [edit for scopes in files for edit in _factories(scopes, unhashable)]:
        change = "From Python 3.11, a dataclass field needs a factory for an unhashable default."
        yield Remedy(fault.site, "default-factory", [change], edits, [Trigger("", ">=3.11")])


def _is_at(node: ast.ClassDef, line: int) -> bool:
    """Whether a line is one of a class's head."""
    first = node.decorator_list[0].lineno if node.decorator_list else node.lineno
    return first <= line <= max(node.lineno, node.body[0].lineno - 1)


def _dataclasses(scopes: Scopes) -> Iterator[tuple[ast.ClassDef, str]]:
    for node in ast.walk(scopes.source.tree):
        if isinstance(node, ast.ClassDef):
            decorators = map(ast.unparse, node.decorator_list)
            yield from ((node, code) for code in decorators if "dataclass" in code)


def _defaults(node: ast.ClassDef) -> Iterator[tuple[ast.AnnAssign, ast.Call]]:
    """The fields whose default is the result of a call, and that call."""
    for field in node.body:
        if isinstance(field, ast.AnnAssign) and "ClassVar" not in ast.unparse(field.annotation):
            value = field.value
            if isinstance(value, ast.Call) and last_name(value.func) == "field":
                value = next((k.value for k in value.keywords if k.arg == "default"), None)
            if isinstance(value, ast.Call):
                yield field, value


def _factories(scopes: Scopes, unhashable: Collection[str]) -> list[Table]:
    path, edits, imports = scopes.source.path, [], set()
    for node, _ in _dataclasses(scopes):
        for field, default in _defaults(node):
            if last_name(default.func) not in unhashable:
                continue
            old, value = ast.unparse(field), ast.unparse(default)
            # A lambda's body would not see the names of the class.
            has_arguments = default.args or default.keywords
            factory = f"lambda value={value}: value" if has_arguments else value.removesuffix("()")
            if default is field.value:
                module, statement = reach(scopes, scopes.module, "dataclasses")
                new = f"{old.removesuffix(value)}{module}.field(default_factory={factory})"
                imports.add(statement)
            else:
                new = old.replace(f"default={value}", f"default_factory={factory}", 1)
            edits.append(replace_code(path, old, new, "+", scopes.around(field).name))
    return distinct(edits) + [add_import(path, statement) for statement in imports if statement]


def repeated_bases(sandbox: FixSandbox, raised: Raised) -> Iterator[Remedy]:
    """For two bases that have become one class, such as the two `TimeoutError`s."""

    def look(scopes: Scopes, line: int, package: Package) -> ast.ClassDef | None:
        classes = (n for n in ast.walk(scopes.source.tree) if isinstance(n, ast.ClassDef))
        return next((node for node in classes if _is_at(node, line)), None)

    is_repeated = raised.message.startswith("duplicate base class")
    if not is_repeated or not (found := find_fault(sandbox, raised, look)):
        return
    fault, node = found
    source = fault.scopes.source
    meaning = partial(
        definitions_in(fault.package).meaning, fault.scopes, fault.scopes.around(node)
    )
    questions = {base: Question(getattr(meaning(base), "name", "")) for base in node.bases}
    answers = sandbox.ask(questions.values())
    kept: dict[object, ast.expr] = {}
    for base, question in questions.items():
        kept.setdefault(answers[question].identity or base, base)
    if len(kept) < len(node.bases):
        start, first = source.line_start(node.lineno), source.span(node.bases[0])[0]
        old = source.text[start : source.span(node.bases[-1])[1]]
        new = source.text[start:first] + ", ".join(map(ast.unparse, kept.values()))
        edit = {"op": "replace-text", "files": source.path, "find": old, "with": new}
        change = f"Two bases of `{node.name}` are now one class."
        providers = [Provider(sandbox, question.dotted) for question in questions.values()]
        triggers = [trigger for provider in providers for trigger in provider.triggers()]
        yield Remedy(fault.site, f"bases-of-{node.name}", [change], [edit], triggers)


def late_flags(sandbox: FixSandbox, raised: Raised) -> Iterator[Remedy]:
    """For a regular expression whose `(?i)` is not at its start. It held for the whole."""
    if not raised.message.startswith("global flags not at the start"):
        return
    for fault in list(faults_of(sandbox, raised))[:1]:
        files = files_with(fault.package, _FLAGS.pattern)
        if edits := [edit for scopes in files for edit in _flags_first(scopes, fault)]:
            change = "From Python 3.11, a regular expression must start with its flags."
            yield Remedy(fault.site, "regex-flags", [change], edits, [Trigger("", ">=3.11")])


def _flags_first(scopes: Scopes, fault: Fault) -> Iterator[Table]:
    """Edits the patterns that `re` is given, and the whole strings of the file that failed."""
    patterns: dict[str, list[ast.AST]] = {}
    for node, _ in places_with(scopes, _FLAGS.pattern):
        text = node.value if isinstance(node, ast.Constant) else None
        if isinstance(text, str) and _FLAGS.search(text.removeprefix("(?"), 1):
            match scopes.parent[node]:
                case ast.Call(ast.Attribute(ast.Name("re")), [first, *_]) if first is node:
                    patterns.setdefault(text, []).append(node)
                case ast.Call() | ast.Tuple() | ast.Assign() if scopes is fault.scopes:
                    patterns.setdefault(text, []).append(node)
    for text, nodes in patterns.items():
        flags = "".join(sorted(set("".join(_FLAGS.findall(text)))))
        yield from replacing(scopes, nodes, repr(text), repr(f"(?{flags}){_FLAGS.sub('', text)}"))
