"""replace-definition: replaces a function or class, decorators included."""

from __future__ import annotations

from collections.abc import Sequence

from hatch_patches.analysis.names.binders import bound_by
from hatch_patches.model.keys import DOTTED, BadValue, Params, required
from hatch_patches.model.patch import short_digest
from hatch_patches.ops.shared.base import COUNT, FILES, WITHIN, Found, Miss, Op
from hatch_patches.ops.shared.code_keys import CODE
from hatch_patches.ops.shared.digest import DIGEST, digest_problems, lint_digest
from hatch_patches.ops.shared.misses import definition_miss
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.pattern import Pattern
from hatch_patches.syntax.search import definitions, has_decorator, search
from hatch_patches.syntax.source import NEWLINE, Definition, Source, parse
from hatch_patches.syntax.splicer import Splicer


class ReplaceDefinition(Params):
    files = FILES
    name = required("name", DOTTED, "The function or class, such as `Class.method`.")
    code = required("code", CODE, "The new definition.")
    digest = DIGEST
    within = WITHIN
    count = COUNT


def _validate(edit: ReplaceDefinition) -> None:
    name = edit.name.rpartition(".")[2]
    if name not in bound_by([parse(edit.code)]):
        raise BadValue(
            f"has `code` that does not define `{name}`",
            "write the whole definition, from its first decorator or its `def` or `class` on",
        )


def _lint(edit: ReplaceDefinition) -> None:
    lint_digest(edit.digest)
    if not edit.digest and not edit.stored.pinned:
        raise BadValue(
            f"is not for one exact version, so replacing `{edit.name}` needs a `digest`",
            "`patches apply --dry-run` prints the value",
        )


def _dotted_name(edit: ReplaceDefinition) -> str:
    return ".".join(filter(None, (edit.within, edit.name)))


def _digest_of(source: Source, definition: Definition) -> str:
    """The digest of a definition's dedented text. Trees and tokens differ between Pythons."""
    indent = source.indent(definition.lineno)
    lines = NEWLINE.split(source.segment(definition).rstrip("; \t"))
    text = "\n".join(line.removeprefix(indent).rstrip() for line in lines)
    return short_digest(text.encode("utf-8", "surrogateescape"))


def _role(definition: Definition) -> set[str]:
    """The decorators that tell an overload or a property's accessor from others of its name."""
    return {role for role in ("overload", "setter", "deleter") if has_decorator(definition, role)}


def _find(edit: ReplaceDefinition, path: str, package: Package) -> Found:
    source, name, code = package.source(path), _dotted_name(edit), parse(edit.code).body
    found = definitions(source, name)
    new = [
        node
        for node in code
        if isinstance(node, Definition) and f".{name}".endswith(f".{node.name}")
    ]
    roles = [_role(node) for node in new] or [set()]
    found = [node for node in found if _role(node) in roles] or found

    results = search(Pattern(edit.code), source, as_statements=True) if found else []
    candidates = set(found)
    fixed = [match for match in results if not candidates.isdisjoint(match.statements)]
    done = {statement for match in fixed for statement in match.statements}
    old = [node for node in found if node not in done]
    named = [node for node in old if _digest_of(source, node) == edit.digest]
    if named or (fixed and edit.digest):
        old = named  # Of several with this name, the digest says which is meant.
    splicer = Splicer(source)
    problems = []
    for node in old:
        splicer.replace([node], edit.code)
        actual = _digest_of(source, node)
        problems += digest_problems(
            edit.digest, edit.stored.pinned, actual, f"`{name}`", path, node.lineno
        )
    return Found(
        targets=[node.lineno for node in old],
        fixed=[match.line for match in fixed],
        change=splicer.change() if old else None,
        problems=problems,
    )


def _miss(edit: ReplaceDefinition, paths: Sequence[str], package: Package) -> Miss:
    name = _dotted_name(edit)
    expected = f"a definition of `{name}`"
    return definition_miss(expected, name, paths, package) or Miss(expected)


OP = Op(
    "Replaces a function or class, decorators included.",
    ReplaceDefinition,
    _find,
    _miss,
    _validate,
    _lint,
)
