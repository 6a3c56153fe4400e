"""The kinds of value that hold Python. Each cleans to column 0 and LF, for a stable digest."""

from __future__ import annotations

import ast
import math

from hatch_patches.model.keys import STRING, TEXT, BadValue, Kind
from hatch_patches.syntax.layout import dedent
from hatch_patches.syntax.pattern import Pattern, masked, unmasked
from hatch_patches.syntax.source import parse


def _invalid(value: str, error: SyntaxError) -> BadValue:
    code = value.strip()
    hint = "write whole expressions or statements; `replace-text` takes any text"
    if code.startswith("@") and "\n" not in code:
        hint = "write a decorator without its `@`"
    elif code.startswith("."):
        hint = f"start with the object, or with a hole for any: `$X{code}`"
    elif code.endswith(":"):
        hint = "write only the condition, or add a body; in a pattern, `$$$BODY` stands for any"
    line = f" on its line {error.lineno}" if error.lineno and "\n" in code else ""
    return BadValue(f"is not valid Python{line}: {error.msg}", hint)


def _code(value: str) -> str:
    try:
        body = parse(code := dedent(value)).body
    except SyntaxError as error:
        raise _invalid(value, error) from None
    if not body:
        raise BadValue("holds only comments", "add a statement, or use `replace-text`")
    return code


def _expression(code: str) -> str:
    if Pattern(code).expression is None:
        raise BadValue("must be one Python expression", """a string needs two quotes: '"text"'""")
    return code


def _value(value: object) -> str:
    """TOML's own `false` and `30` mean what Python's do."""
    is_literal = isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    return CODE.clean(repr(value) if is_literal else value)


def _imports(code: str) -> str:
    if not all(isinstance(node, ast.Import | ast.ImportFrom) for node in parse(code).body):
        raise BadValue("must hold import statements only", "use `insert-code` for other code")
    return code


def _template(value: str) -> str:
    try:
        pattern = Pattern(unmasked(dedent(masked(value))))
    except SyntaxError as error:
        raise _invalid(value, error) from None
    if name := pattern.misplaced_hole():
        raise BadValue(
            f"has `{name}` where it cannot stand",
            "`$NAME` stands for one expression, `$$$NAME` for arguments, items, statements "
            "or all the parameters of a `def`",
        )
    return pattern.code


def _pattern(code: str) -> str:
    if Pattern(code).is_only_holes:
        raise BadValue("has no code to look for", "write the code as the file has it")
    return code


CODE = TEXT.then(_code)
"""One or more statements."""
EXPRESSION = Kind({"anyOf": [TEXT.schema, {"type": "number"}, {"type": "boolean"}]}, _value).then(
    _expression
)
IMPORTS = CODE.then(_imports)
PATTERN = TEXT.then(_template).then(_pattern)
"""The text for a `Pattern`."""
TEMPLATE = STRING.then(_template)
"""Code that may use a pattern's holes, or be empty."""
