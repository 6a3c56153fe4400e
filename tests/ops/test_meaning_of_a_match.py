"""Matches whose replacement compiles, and does something else than was meant."""

import pytest

from support.rewrites import edit, stops

FREE = "new = later = jfloat = elsewhere = print\n"


@pytest.mark.parametrize(
    ("code", "old", "new", "word"),
    [
        ("np.int(1), np.int32(1)", "np.int", "np.int_", "int32"),
        ("jnp.float(1)", "np.float", "float", "jnp"),
        ("wait(timeout=10)", "timeout=1", "timeout=5", "10"),
        ("c.Mapping, c.MappingView", "c.Mapping", "c.abc.Mapping", ""),
        ("f(n_rows=1)", "n_", "num_", ""),
        ("'\\nold'", "old", "new", ""),
        ("np.int(1)", "np.int(", "int(", ""),
    ],
)
@pytest.mark.parametrize("regex", [False, True])
def test_part_of_a_word(code, old, new, word, regex):
    find = old.replace("(", r"\(") if regex else old
    change = edit("replace-text", find=find, with_=new, count="+", regex=regex)
    assert stops({"mod.py": FREE + code}, change) == [f"part-of-word mod:{word}"] * bool(word)


def test_other_files_have_no_words():
    assert stops({"a.txt": "v10"}, edit("replace-text", "a.txt", find="v1", with_="v2")) == []


@pytest.mark.parametrize(
    ("call", "new", "expected"),
    [
        ("old(a(), b())", "new($B, $A)", ["changed-order mod:b()"]),
        ("old(a(), b())", "{$B: $A}", ["changed-order mod:b()"]),
        ("old(a(), b())", "new(second=$A, first=$B)", []),
        ("old(a(), b())", "[$B for _ in $A]", ["evaluated-twice mod:b()"]),
        ("old(a(), b)", "new($B, $A)", []),
        ("old(len(a), len(b))", "new($B, $A)", []),
    ],
)
def test_the_order_of_captures(call, new, expected):
    change = edit("replace-code", find="old($A, $B)", with_=new)
    assert stops({"mod.py": FREE + call}, change) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("def f(self): old(super().x)", ["changed-meaning mod.A.f:super()"]),
        ("def f(self): yield old((yield 1))", ["changed-meaning mod.A.f:(yield 1)"]),
        ("n = 1\n  x = old(n)", ["changed-meaning mod.A:n"]),
        ("def f(self, n): old(n)", []),
        ("x = old(elsewhere)", []),
    ],
)
def test_a_capture_that_needs_its_scope(body, expected):
    change = edit("replace-code", find="old($X)", with_="later(lambda: $X)")
    assert stops({"mod.py": f"{FREE}class A:\n  {body}"}, change) == expected


@pytest.mark.parametrize(
    ("code", "is_named"),
    [
        ("open(HERE / 'table.csv')", True),
        ("load('data/table.csv')", True),
        ("'timetable.csv'", False),
    ],
)
def test_a_deleted_data_file(code, is_named):
    files = {"mod.py": code, "data/table.csv": ""}
    found = stops(files, edit("delete-file", "data/table.csv"))
    assert found == ["deleted-module mod:table.csv"] * is_named
    assert stops(files | {"other/table.csv": ""}, edit("delete-file", "data/table.csv")) == []
