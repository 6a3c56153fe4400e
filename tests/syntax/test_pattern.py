import pytest

from hatch_patches.model.keys import BadValue
from hatch_patches.ops.shared.code_keys import CODE, EXPRESSION, IMPORTS, PATTERN, TEMPLATE
from hatch_patches.syntax.nearest import nearest_code, nearest_definition
from hatch_patches.syntax.pattern import Pattern
from hatch_patches.syntax.search import definitions, search
from hatch_patches.syntax.source import Source
from support.planning import as_bytes


def source(text):
    return Source("mod.py", as_bytes(text))


def matches(pattern, text):
    return search(Pattern(PATTERN.clean(pattern)), source(text))


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        ("np.float", "np.float64; numpy.float; x.np.float"),
        ("np.float", "'np.float'  # np.float"),
        ("'a'", "f'a{x}'; f'{x:a}'; b'a'; 'ab'"),
        ("1", "1.0; True; '1'"),
        ("f($X)", "f(); f(1, 2); f(*a); f(k=1)"),
        ("$X + $X", "a + b"),
        ("'$HOME'", "'x'; HOME"),
        ("f(a=1, b=2)", "f(b=2, a=1)"),
        ("a()\nb()", "a()\nc()\nb()"),
        ("a()\nb()", "if x:\n    a()\nb()"),
        ("if x:\n    $$$BODY", "if x:\n    a()\nelse:\n    b()"),
        ("x[$A:]", "x[:]"),
        ("name", "def name(name): import name"),
    ],
)
def test_what_does_not_match(pattern, text):
    assert matches(pattern, text) == []


@pytest.mark.parametrize(
    ("pattern", "text", "count"),
    [
        ("f('ab', 16)", 'f(  # why\n  u"a" "b",\n  (0x10),\n)', 1),
        ("a.b", "a.b = a.b; del a.b; f'{a.b}'", 4),
        ("$X + $X", "a.b + a . b", 1),
        ("$_ + $_", "a + b", 1),
        ("f($$$A)", "f(); f(1, *a, k=2, **b); f(f())", 4),
        ("f($$$, k=$V, $$$)", "f(k=1); f(0, j=1, k=2, **c); f(j=1)", 2),
        ("[1, $$$REST]", "[1]; [1, 2, 3]; [2]", 2),
        ("g('$HOME', b'$$$', $X)", "g('$HOME', b'$$$', 1)", 1),
        ("f'{$X}!'", 'f"{a.b}" "!"', 1),
        ("a()\n$$$MIDDLE\nb()", "a(); b()\na()\nc()\nb()", 2),
        ("x = 1\nx = 1", "x = 1\nx = 1\nx = 1", 1),
        ("return $X", "def f():\n  try: return 1\n  except E: return 2\n  return", 2),
        ("a", "+".join("a" * 400), 400),
        ("$X * $X", "({0}) * ({0})".format("+".join("a" * 400)), 1),
    ],
)
def test_what_matches(pattern, text, count):
    assert len(matches(pattern, text)) == count


def test_within_looks_under_if_and_try_but_not_into_other_scopes():
    file = source("""
        if a:
            class C:
                try:
                    def m(self): ...
                except E:
                    async def m(self): ...
        def m(): ...
        class D:
            class C:
                def m(self): ...
    """)
    assert [node.lineno for node in definitions(file, "C.m")] == [4, 6]
    assert [node.lineno for node in definitions(file, "m")] == [7]
    assert nearest_definition("D.C.n", [file]).text == "D.C.m"


def test_nearest_is_the_most_similar_code():
    file = source("import os\n\ndef f():\n    os.getcwd()\n    return fetch(url, retries=3)\n")
    nearest = nearest_code(Pattern("fetch($URL, tries=3)"), [file])
    assert (nearest.first, nearest.excerpt) == (5, "return fetch(url, retries=3)")
    assert nearest_code(Pattern("zzz.qqq"), [file]) is None


@pytest.mark.parametrize("kind", [CODE, PATTERN, TEMPLATE])
def test_line_ends_and_indentation_of_the_patch_file_do_not_matter(kind):
    clean = "if a:\n    b(f'{c}', '''\n  $text''')"
    assert kind.clean("\r\n    if a:\r\n        b(f'{c}', '''\r\n  $text''')\r\n  ") == clean
    assert kind.clean(clean) == clean


@pytest.mark.parametrize(
    ("kind", "value", "words"),
    [
        (PATTERN, "f(", "not valid Python"),
        (PATTERN, "'open", "not valid Python"),
        (PATTERN, "a\0", "not valid Python"),
        (PATTERN, "if x:", "$$$BODY"),
        (PATTERN, "@cache", "without its `@`"),
        (PATTERN, "$X", "no code"),
        (PATTERN, "# comment", "no code"),
        (PATTERN, "a.$B", "`$B` where it cannot stand"),
        (PATTERN, "x = $$$A", "`$$$A` where it cannot stand"),
        (PATTERN, "def f(a, $$$A): pass", "`$$$A` where it cannot stand"),
        (CODE, "f($X)", "not valid Python"),
        (CODE, "# comment", "only comments"),
        (EXPRESSION, "x = 1", "one Python expression"),
        (IMPORTS, "import a\nb()", "import statements only"),
    ],
)
def test_bad_code_is_named(kind, value, words):
    with pytest.raises(BadValue) as bad:
        kind.clean(value)
    assert words in f"{bad.value.message} {bad.value.hint}"
