"""`lazy import` parses alike on every Python."""

import ast

import pytest

from hatch_patches.syntax.lazy_keyword import parse_with_lazy

CODE = '''\
"""Holds
lazy import text
"""
from lazy import plain
if "é": lazy import a.b; import c; lazy  from d import (e,
    f)
'''


def test_lazy_imports_are_marked_and_keep_their_positions():
    tree = parse_with_lazy(CODE)
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    lazy = [node for node in imports if getattr(node, "is_lazy", False)]
    assert [ast.get_source_segment(CODE, node) for node in lazy] == [
        "lazy import a.b",
        "lazy  from d import (e,\n    f)",
    ]
    assert ast.get_source_segment(CODE, lazy[1].names[0]) == "e"
    assert ast.get_docstring(tree) == "Holds\nlazy import text"


def test_another_error_keeps_its_line():
    with pytest.raises(SyntaxError) as raised:
        parse_with_lazy("lazy import a\nlazy b\n")
    assert raised.value.lineno == 2
