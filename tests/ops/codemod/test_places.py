"""What counts as a place in the difference between two texts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hatch_patches.ops.codemod.places import pieces
from hatch_patches.ops.shared.line_ends import lines_of


@pytest.mark.parametrize(
    ("before", "after", "lines"),
    [
        ("a()\nb()\n", "x()\ny()\n", [0, 1]),
        ("f(\n a,\n b,\n c)\n", "f(\n x,\n b,\n y)\n", [0]),
        ("if a:\n    b\n    c\n", "if x:\n    b\n    y\n", [0, 2]),
        ("a\ndef f():\n    b\n    c\n", "a\n", [1]),
        ("a\n", "a\nb\nc\n", [1]),
        ("a\nb\n\nc\nd\n", "d\n", [0, 1, 3]),
        ("def f():\n    a\n    b\nc\n", "def f():\n    pass\n", [1, 2, 3]),
        ("@a\n@b\ndef f():\n    c\nif d:\n    e\nelse:\n    g\n", "", [0, 4]),
        ("a()\n", "import x\n\nx.a()\n", [0]),
        ("import a\nb\n", "import x\nb\n", []),
        ("# a\nb", "# x\nb", [0]),
        ("a = '''\nb\n\nc\n'''\n", "a = '''\nx\n\ny\n'''\n", [0]),
    ],
)
def test_places(before, after, lines):
    assert [piece.start for piece in pieces(before, after) if not piece.is_incidental] == lines


PARTS = [
    "a\n",
    "b\n",
    "\n",
    "# c\n",
    "import d\n",
    "f(\n1)\n",
    "if a:\n  b\n",
    "\f\n",
    "x = \\\n1\n",
]
MODULES = st.builds(
    lambda parts, last: "".join([*parts, last]),
    st.lists(st.sampled_from(PARTS), max_size=8),
    st.sampled_from(["", "z", "# z", "  "]),
)


@given(MODULES, MODULES)
def test_the_pieces_make_the_new_text(before, after):
    lines = lines_of(before)
    for piece in reversed(pieces(before, after)):
        lines[piece.start : piece.end] = [piece.text]
    assert "".join(lines) == after
