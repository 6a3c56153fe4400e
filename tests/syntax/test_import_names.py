import ast
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hatch_patches.syntax.import_names import without_names

GAPS = st.sampled_from(["", " ", "\n  ", "\r\n", " \\\n ", "  # a, (b) import\n ", "\n  # own\n  "])
NAMES = st.sampled_from(["a", "é as b", "c \\\n as d", "importer"])


@pytest.mark.parametrize(
    ("before", "dropped", "after"),
    [
        ("import a, b.c as d", {0}, "import b.c as d"),
        ("lazy from .importer import a, b", {1}, "lazy from .importer import a"),
        ("from m import a, \\\n  b, c", {1}, "from m import a, \\\n  c"),
        ("from m import (\n  a,  # A\n  b,  # B\n)", {1}, "from m import (\n  a,  # A\n  # B\n)"),
        ("from m import(a,\n  b)", {1}, "from m import(a\n  )"),
    ],
)
def test_the_layout_stays(before, dropped, after):
    assert without_names(before, dropped) == after


@given(st.lists(st.tuples(GAPS, NAMES, GAPS), min_size=2, max_size=5), st.booleans(), st.data())
def test_the_other_names_and_every_comment_stay(items, has_last_comma, data):
    before = f"from m import ({','.join(map(''.join, items))}{',' * has_last_comma})"
    dropped = data.draw(st.sets(st.integers(0, len(items) - 1), max_size=len(items) - 1))
    after = without_names(before, dropped)
    old, new = (list(map(ast.dump, ast.parse(code).body[0].names)) for code in (before, after))
    assert new == [name for index, name in enumerate(old) if index not in dropped]
    assert re.findall("#.*", after) == re.findall("#.*", before)
