"""The keys of a patch file, and the way from its parsed TOML to a Patch."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from hatch_patches import ops
from hatch_patches.model.errors import did_you_mean
from hatch_patches.model.gate_keys import FROM_VERSION, MARKER, PACKAGE, REQUIREMENT, SPECIFIER
from hatch_patches.model.keys import (
    DOTTED,
    FLAG,
    SECONDS,
    TEXT,
    WORD,
    BadValue,
    Key,
    Kind,
    choice,
    one_or_more,
    optional,
    required,
)
from hatch_patches.model.patch import Check, Edit, Gate, Patch
from hatch_patches.model.places import Place
from hatch_patches.model.span import BEFORE_KEY, FROM_KEY, Span
from hatch_patches.ops.shared.base import SOURCE


def _tables(value: object) -> list[dict[str, Any]]:
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        return value
    raise BadValue("must be a list of tables", "start each with double brackets: [[...]]")


def _vulnerability(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(-[A-Za-z0-9:._]+)+", value):
        hint = 'write it like "CVE-2024-35195", and several as ["CVE-...", "GHSA-..."]'
        raise BadValue(f"{value!r} is not a vulnerability's id", hint)
    return value


def _acceptance(value: str) -> str:
    if not re.fullmatch(r"[a-z]+(-[a-z]+)+ .+", item := " ".join(value.split())):
        hint = 'write a doubt\'s code and what it is about, as `apply` shows them: "CODE NAME"'
        raise BadValue(f"{value!r} does not name a doubt", hint)
    return item


def _program(value: str) -> str:
    # Imported here, as only a `run` check needs the parser.
    from hatch_patches.syntax.layout import dedent
    from hatch_patches.syntax.source import parse

    try:
        parse(code := dedent(value))
    except SyntaxError as error:
        raise BadValue(f"is not valid Python: {error.msg}", "correct the code") from None
    return code


def _version(value: str) -> str:
    from packaging.version import InvalidVersion, Version  # Slow, and few edits have bounds.

    try:
        return Version(value).public
    except InvalidVersion:
        raise BadValue(f"{value!r} is not a version", 'write it like "1.2.3"') from None


_TOP = Place()
_TABLES = Kind({"type": "array", "minItems": 1}, _tables)
_REQUIREMENTS = one_or_more(REQUIREMENT)

PATCH_KEYS = (
    required("package", one_or_more(PACKAGE), "The distribution, or names that ship one code."),
    required("versions", one_or_more(SPECIFIER), 'PEP 440 specifiers (any may match), or "*".'),
    required("reason", WORD, "Why the patch exists. Shown with every failure."),
    optional("upstream", WORD, "A link to the report or the fix."),
    optional(
        "if-newer",
        choice("fail", "skip"),
        "`skip` lets a release past `versions` go without the patch.",
        default="fail",
    ),
    optional(
        "fixed-in",
        one_or_more(FROM_VERSION),
        "The first release that needs no patch, or specifiers for all of them.",
        default=(),
    ),
    optional(
        "fixes",
        one_or_more(WORD.then(_vulnerability)),
        "The ids of the vulnerabilities that the patch fixes.",
        default=(),
    ),
    optional("when", _REQUIREMENTS, "All of these must be installed and match.", default=()),
    optional("when-any", _REQUIREMENTS, "One of these must be installed and match.", default=()),
    optional("unless", _REQUIREMENTS, "None of these may be installed and match.", default=()),
    optional("environment", MARKER, "A PEP 508 marker, evaluated for the target interpreter."),
    optional("optional", FLAG, "An absent package skips the patch.", default=False),
    optional("required", FLAG, "Any state but `applied` fails.", default=False),
    optional(
        "if-gone",
        choice("fail", "skip"),
        "`skip` counts the patch as fixed when its files are there with no target.",
        default="fail",
    ),
    optional(
        "accept",
        one_or_more(WORD.then(_acceptance)),
        'The doubts that do no harm here, each as "CODE NAME".',
        default=(),
    ),
    required("edit", _TABLES, "The edits, in order."),
    optional("check", _TABLES, "Proofs of the patch's purpose.", default=()),
)
CHECK_KEYS = (
    optional("import", DOTTED, "A module that must import."),
    optional("must-not-load", one_or_more(DOTTED), "Modules that it must not load.", default=()),
    optional(
        "loaded-before-threads",
        one_or_more(DOTTED),
        "Modules that must be fully loaded before it starts a thread.",
        default=(),
    ),
    optional("run", TEXT.then(_program), "Python code that must exit 0."),
    optional("timeout", SECONDS, "Seconds until the check fails.", default=Check().timeout),
)
OP_KEY = required("op", choice(*ops.NAMES), "What the edit does.")
SPAN_KEYS = (
    optional(FROM_KEY, WORD.then(_version), "The edit is only for this release and later ones."),
    optional(BEFORE_KEY, WORD.then(_version), "The edit is only for releases before this one."),
)


class BadPatch(Exception):
    """Everything that is wrong with one patch file."""

    def __init__(self, faults: Sequence[BadValue]) -> None:
        super().__init__("; ".join(fault.message for fault in faults))
        self.faults = faults

    @classmethod
    def of_edit(cls, where: Place, op: str, bad: BadValue) -> BadPatch:
        return cls([BadValue(f"{where}{op} {bad.message}", bad.hint, where)])


def read_table(
    table: Mapping[str, Any], keys: Sequence[Key[object]], where: Place = _TOP
) -> dict[str, Any]:
    """A table's cleaned values, defaults included. Raises BadPatch with all its faults."""
    values = {key.name: key.default for key in keys}
    faults = [_unknown(name, list(values), where) for name in table if name not in values]
    for key in keys:
        try:
            if key.name in table:
                values[key.name] = key.kind.clean(table[key.name])
            elif key.required:
                raise BadValue("is missing", f"add it: {key.doc}")
        except BadValue as bad:
            message = f"{where}`{key.name}` {bad.message}"
            faults.append(BadValue(message, bad.hint, where._replace(key=key.name)))
    if faults:
        raise BadPatch(faults)
    return values


def _unknown(name: str, known: Sequence[str], where: Place) -> BadValue:
    hint = did_you_mean(name, known)
    if where.table and name in (key.name for key in PATCH_KEYS):
        hint = "it belongs to the whole patch: move it above the first [[edit]] or [[check]]"
    return BadValue(f"{where}unknown key `{name}`", hint, where._replace(key=name))


def read_edit(
    table: Mapping[str, Any],
    read_source: Callable[[str], bytes],
    versions: Sequence[str],
    where: Place = _TOP,
) -> Edit:
    """`versions` are the patch's."""
    named = {name: value for name, value in table.items() if name == OP_KEY.name}
    name = read_table(named, [OP_KEY], where)[OP_KEY.name]
    op = ops.get(name)
    values = read_table(table, [OP_KEY, *op.keys, *SPAN_KEYS], where)
    span = Span(values[FROM_KEY], values[BEFORE_KEY])
    if span.start and not span.holds(span.start):
        message = f"{where}`{BEFORE_KEY}` is not above `{FROM_KEY}`"
        raise BadPatch([BadValue(message, "swap them, or delete the edit", where)])
    exact = [text.lstrip("=") for text in versions if re.fullmatch(r"===?[^,* ]+", text)]
    pinned = len(exact) == len(versions) and sum(map(span.holds, exact)) == 1
    given = {key.name: values[key.name] for key in op.keys if values[key.name] != key.default}
    try:
        attachment = read_source(given[SOURCE.name]) if SOURCE.name in given else None
        defaults = {key.name: key.default for key in op.keys}
        edit = Edit(name, given, defaults, attachment, pinned, span, where.number)
        op.validate(edit)
    except BadValue as bad:
        raise BadPatch.of_edit(where, name, bad) from None
    return edit


def _read_check(table: Mapping[str, Any], where: Place) -> Check:
    values = read_table(table, CHECK_KEYS, where)
    check = Check(*(values[key.name] for key in CHECK_KEYS))
    if (check.module is None) == (check.code is None):
        raise BadPatch(
            [BadValue(f"{where}needs either `import` or `run`", "give exactly one", where)]
        )
    if check.code and (check.must_not_load or check.loaded_before_threads):
        message = f"{where}`must-not-load` and `loaded-before-threads` do not go with `run`"
        raise BadPatch([BadValue(message, "put them in a [[check]] with `import`", where)])
    return check


def _gaps(spans: Sequence[Span]) -> list[BadValue]:
    """A fault for each stretch of releases that has no edit, and so would pass for fixed."""
    hint = "leave the first and the last edit open, and bound the patch with `versions`"
    gaps = [] if any(span.start is None for span in spans) else ["the earliest releases"]
    gaps += [end for _, end in spans if end and not any(span.holds(end) for span in spans)]
    return [BadValue(f"has no edit for {gap}", hint) for gap in dict.fromkeys(gaps)]


def read_patch(
    patch_id: str,
    document: Mapping[str, Any],
    read_source: Callable[[str], bytes],
    file: Path | None = None,
) -> Patch:
    """The patch that a parsed file defines. Raises BadPatch with every fault.

    `read_source` returns the file that a `source` key names, or raises BadValue.
    """
    faults: list[BadValue] = []

    def collect(read: Callable[..., Any], *arguments: object) -> Any:
        """What `read` returns; or None, with its faults noted."""
        try:
            return read(*arguments)
        except BadPatch as bad:
            faults.extend(bad.faults)
            return None

    def tables(name: str) -> list[tuple[Place, dict[str, Any]]]:
        """Each table of this name, with its place."""
        value = document.get(name)
        numbered = enumerate(value if isinstance(value, list) else (), 1)
        return [(Place(name, number), item) for number, item in numbered if isinstance(item, dict)]

    values = collect(read_table, document, PATCH_KEYS)
    versions = values["versions"] if values else ()
    edits = [
        collect(read_edit, table, read_source, versions, where) for where, table in tables("edit")
    ]
    checks = [collect(_read_check, table, where) for where, table in tables("check")]
    if faults := faults or _gaps([edit.span for edit in edits]):
        raise BadPatch(faults)
    return Patch(
        id=patch_id,
        packages=values["package"],
        reason=values["reason"],
        edits=tuple(edits),
        gate=Gate(
            values["versions"],
            values["when"],
            values["when-any"],
            values["unless"],
            values["environment"],
            values["fixed-in"],
        ),
        checks=tuple(checks),
        upstream=values["upstream"],
        optional=values["optional"],
        required=values["required"],
        skip_if_gone=values["if-gone"] == "skip",
        file=file,
        if_newer=values["if-newer"],
        fixes=values["fixes"],
        accept=values["accept"],
    )
