"""change-requirement: edits or removes a `Requires-Dist` line."""

from __future__ import annotations

import re
from collections.abc import Sequence

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from hatch_patches.model.change import Change, Splice
from hatch_patches.model.errors import closest
from hatch_patches.model.gate_keys import PACKAGE, SPECIFIER
from hatch_patches.model.keys import FLAG, STRING, Params, optional, required
from hatch_patches.model.patch import normalized
from hatch_patches.model.problems import Refusal
from hatch_patches.ops.shared.base import COUNT, Found, Miss, Op, exactly_one
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import Source

# Not packaging's parser: a line that it rejects, such as `torch (>=1.8.*)`, is a reason to patch.
_REQUIREMENT = re.compile(
    r"""^Requires-Dist:\s*(?P<name>[\w.-]+)(?:\s*\[[^]]*\])?
    (?P<versions>[ \t]*@[ \t]*\S+[ \t]*|(?:(?:[ \t]|\r?\n[ \t])*[^;\s])*)
    .*(?:\n[ \t].*)*\n?""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


class ChangeRequirement(Params):
    name = required("name", PACKAGE, "The required distribution, in any spelling.")
    specifier = optional(
        "specifier",
        STRING.then(lambda value: SPECIFIER.clean(value.strip() or "*")),
        'The versions to allow, or "*" for any. Extras and markers stay.',
    )
    remove = optional("remove", FLAG, "Removes the requirement.", default=False)
    count = COUNT


def _requirements(source: Source) -> list[re.Match[str]]:
    """The `Requires-Dist` headers. The description, below the first empty line, may quote any."""
    blank = re.search(r"^\r?\n", source.text, re.MULTILINE)
    return list(_REQUIREMENT.finditer(source.text, 0, blank.start() if blank else len(source.text)))


def _same(written: str, wanted: str) -> bool:
    try:
        return SpecifierSet(written.strip().strip("()")) == SpecifierSet(wanted)
    except InvalidSpecifier:
        return False


def _paths(edit: ChangeRequirement, package: Package) -> Sequence[str]:
    path = package.metadata_path
    other = f"{path.rpartition('/')[0]}/requires.txt"
    if path.endswith("/PKG-INFO") and package.read(other) is not None:
        hint = "change it there with `replace-text`, or install the package from a wheel"
        raise Refusal(
            "this egg-info keeps its requirements in another format",
            hint,
            other,
            code="unsupported-file",
        )
    return [path]


def _find(edit: ChangeRequirement, path: str, package: Package) -> Found:
    source = package.source(path)
    wanted = edit.specifier if edit.specifier and edit.specifier != "*" else ""
    splices, fixed = [], []
    for match in _requirements(source):
        if normalized(match["name"]) != edit.name:
            continue
        if edit.remove:
            splices.append(Splice(*match.span(), ""))
        elif _same(match["versions"], wanted):
            fixed.append(source.line_of(match.start()))
        else:
            splices.append(Splice(*match.span("versions"), wanted))
    targets = [source.line_of(splice.start) for splice in splices]
    return Found(targets, fixed, Change(path, tuple(splices)) if splices else None)


def _miss(edit: ChangeRequirement, paths: Sequence[str], package: Package) -> Miss:
    source = package.source(package.metadata_path)
    expected = f"`Requires-Dist: {edit.name}`"
    lines = {normalized(match["name"]): match.start() for match in _requirements(source)}
    if (name := closest(edit.name, lines.keys() - {edit.name})) is None:
        return Miss(expected)
    line = source.line_of(lines[name])
    return Miss(expected, source.path, line, source.line(line))


OP = Op(
    "Changes or removes one of the distribution's own requirements, in its METADATA.",
    ChangeRequirement,
    _find,
    _miss,
    lambda edit: exactly_one(edit, "specifier", "remove"),
    python_only=False,
    paths=_paths,
)
