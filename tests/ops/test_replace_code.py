from textwrap import indent

import pytest

from hatch_patches.patchfiles.definition import BadPatch
from support.planning import ANY_NAME, plan
from support.rewrites import edit, executed, fails, rewritten, text


def replace(find, new, **keys):
    return edit("replace-code", find=find, with_=new, **keys)


@pytest.mark.parametrize(
    ("before", "find", "new", "words"),
    [
        ("a.b = 1", "a.b", "f()", "assigned to or deleted"),
        ("del a.b", "a.b", "None", "assigned to or deleted"),
        ("for a.b in c: pass", "a.b", "1", "assigned to or deleted"),
        ("match x:\n  case np.float: pass", "np.float", "float", "this kind of place"),
        ("print(f'{a.b=}')", "a.b", "c", "f-string field"),
        ("x[1:2]", "x[$I]", "x.get($I)", "once its holes are filled"),
        ("f(k=1)", "f($$$A)", "f($$$A, 2)", "once its holes are filled"),
        ("f(1, 2)", "f($$$A)", "if c:\n  $$$A", "holds no statements"),
        ("if c:\n  a()", "if c:\n  $$$B", "f($$$B)", "holds statements"),
        ("def f(a): x", "def f($$$P): x", "f = g($$$P)", "holds parameters"),
        ("f(a)", "f($$$A)", "def f($$$A): x", "holds no parameters"),
        ("if a: pass\nelif b: c()", "if b: c()", "d()", "`elif` is not a statement"),
        ("x = 1\nprint(x)", "x = 1", "", "mod.py:1: `x` would be used here"),
        ("def f():\n  x = 1\n  return x", "x = 1", "y = 1", "`x` would be used here"),
    ],
)
def test_refusals(before, find, new, words):
    assert words in fails(before, replace(find, new), state="refused")


@pytest.mark.parametrize(
    ("before", "find", "new", "keys", "words"),
    [
        ("x = np.floatt", "np.float", "real", {}, "nearest: mod.py:1\n    x = np.floatt"),
        ("a.b; a.b", "a.b", "c", {}, "set `count = 2`"),
        ("def f(): a.b\ndef g(): pass", "a.b", "c", {"within": "g"}, "nearest: mod.py:1"),
        ("class C:\n  def f(s): a.b", "a.b", "c", {"within": "f"}, "did you mean `C.f`?"),
        ("x = log(1)", "log($X)", "", {}, "must be a whole statement"),
        ("get(url, verify=True)", "verify=True", "verify=False", {}, "`change-argument`"),
        ("t.isAlive()", "isAlive()", "is_alive()", {}, "`$X.` for any"),
        ("from a import b, c", "from a import b", "b = 1", {}, "`replace-import`"),
        # None of these shows that upstream has made the change.
        ("a()", "b()", "", {}, "found 0"),
        ("new(); new()", "old()", "new()", {}, "found 0"),
        ("def f(): new()\ndef g(): pass", "old()", "new()", {"within": "g"}, "found 0"),
        ("x = None", "old()", "None", {}, "found 0"),
        ("x = float(y)", "np.float", "float", {"count": "+"}, "found 0"),
        ("x = f(y) + 2", "f(y) + 1", "f(y)", {}, "found 0"),
        ("x = f(y).decode('utf8')", "f(y).decode()", "f(y)", {}, "found 0"),
        ("if f(y): f(y).decode('utf8')", "f(y).decode()", "f(y)", {}, "found 0"),
        ("def f(y): return y", "y.decode()", "y", {"within": "f"}, "found 0"),
        ("a()\nc()", "a()\nb()", "a()", {}, "found 0"),
        ("x = y", "wrap($X)", "$X", {}, "found 0"),
    ],
)
def test_drift(before, find, new, keys, words):
    assert words in fails(before, replace(find, new, **keys), state="drifted")


@pytest.mark.parametrize(
    ("before", "find", "new"),
    [
        ("x = float(y)", "np.float", "float"),
        ("x = f.get(k)", "f.get($K).decode()", "f.get($K)"),
        ("x = a() or b()", "a()", "a() or b()"),
        ("f(int(y))", "f($X)", "f(int($X))"),
        ("f(1, 2, timeout=3)", "f($$$A)", "f($$$A, timeout=3)"),
        ("a()\nb()", "a()", "a()\nb()"),
        ("if c:\n  x = 1", "x = $V", "if c:\n  x = $V"),
    ],
)
def test_fixed_upstream(before, find, new):
    assert plan(before, replace(find, new)).codes == ["seems-fixed"]
    pinned = plan(f"def g():\n{indent(before, '  ')}", replace(find, new, within="g"))
    assert pinned.state == "fixed", pinned.message


@pytest.mark.parametrize(
    ("before", "find", "new", "after"),
    [
        # The replacement in its place.
        ("x = 2 * a.b", "a.b", "c + d", "x = 2 * (c + d)"),
        ("x = 2 + a.b", "a.b", "c * d", "x = 2 + c * d"),
        ("x = 2 - a.b", "a.b", "c - d", "x = 2 - (c - d)"),
        ("x = a.b ** 2", "a.b", "-1", "x = (-1) ** 2"),
        ("x = a.b.real", "a.b", "7", "x = (7).real"),
        ("x = a.b < 2", "a.b", "c < d", "x = (c < d) < 2"),
        ("x = (a.b) * 2", "a.b", "c + d", "x = (c + d) * 2"),
        ("f(a.b)", "a.b", "1, 2", "f((1, 2))"),
        ("x = a.b if c else d", "a.b", "lambda: 1", "x = (lambda: 1) if c else d"),
        ("x = 'a'if b else c", "'a'", "z", "x = (z)if b else c"),
        ("sum(i for i in y)", "(i for i in y)", "[3]", "sum([3])"),
        ("x = not[a]", "[a]", "b", "x = not(b)"),
        ("x = sum (i for i in y)", "(i for i in y)", "z", "x = sum (z)"),
        ("a.b += 1; c = 2", "a.b", "a['b']", "a['b'] += 1; c = 2"),
        ("x = a.b; y = 2", "a.b", "c  # why", "x = (c  # why\n); y = 2"),
        ("x = a.b\n", "a.b", "c  # why", "x = c  # why\n"),
        ("if c: z; a()\n", "a()", "# why\nb()", "if c:\n    z\n    # why\n    b()\n"),
        # Captures in the replacement.
        ("x = f(a + b)", "f($X)", "$X * 2", "x = (a + b) * 2"),
        ("x = -f(a + b)", "f($X)", "$X.real", "x = -(a + b).real"),
        ("x = f(a +\n      b)", "f($X)", "$X", "x = (a +\n      b)"),
        ("x = f(i for i in y)", "f($X)", "g($X, 1)", "x = g((i for i in y), 1)"),
        ("f()", "f($$$A)", "g($$$A, k=1)", "g(k=1)"),
        ("f()", "f($$$A)", "g(1, $$$A)", "g(1)"),
        ("x = f()", "f($$$A)", "[$$$A]", "x = []"),
        ("f((a), (b))", "f($$$A)", "g($$$A)", "g((a), (b))"),
        ("f(a,  # one\n  *b, k=1)", "f($$$A)", "g($$$A)", "g(a,  # one\n  *b, k=1)"),
        ("f(1, k=2, j=3)", "f($$$A, k=$_, $$$B)", "f($$$A, $$$B)", "f(1, j=3)"),
        ("f(1)", "f($X)", "g('$X', $X)  # $X", "g('$X', 1)  # $X"),
        ("x = f(1)", "f($X)", "f'{$X}!'", "x = f'{1}!'"),
        # Fields of f-strings.
        ("x = f'é{a.b!r:>{w}} a.b'", "a.b", "c.d", "x = f'é{c.d!r:>{w}} a.b'"),
        ("x = f'''\n  é {a.b}\n'''", "a.b", "c", "x = f'''\n  é {c}\n'''"),
        ("x = ('a.b'\n  f'{a.b}')", "a.b", "c", "x = ('a.b'\n  f'{c}')"),
        ("x = f'{a.b}'", "a.b", "c['k']", "x = f'{c[\"k\"]}'"),
        ("x = f'{a.b}'", "a.b", "lambda: 1", "x = f'{(lambda: 1)}'"),
        ("x = f'{a.b}'", "a.b", "{1}", "x = f'{({1})}'"),
        ("x = f'''\n{f(a, k=b)}'''", "f($$$A)", "g($$$A)", "x = f'''\n{g(a, k=b)}'''"),
        # Headers and decorators.
        ("if a: pass\nelif b.c: pass", "b.c", "d or e", "if a: pass\nelif d or e: pass"),
        ("if a: x\nelif b: y", "if b: $$$B", "if c: $$$B", "if a: x\nelif c: y"),
        ("@a.b\ndef f(): pass", "a.b", "c(1)", "@c(1)\ndef f(): pass"),
        ("@z\n@a.b\ndef f(): pass", "a.b", "", "@z\ndef f(): pass"),
        ("if 1:\n  @(a.b)  # c\n  def f(): 1", "a.b", "", "if 1:\n  # c\n  def f(): 1"),
        ("def f(a, *, b=1): x", "def f($$$P): $$$B", "def g($$$P): $$$B", "def g(a, *, b=1): x"),
        ("def f(): x", "def f($$$P): $$$B", "async def f($$$P): $$$B", "async def f(): x"),
        # Statements.
        ("def f():\n    log(1)\n", "log($$$)", "", "def f():\n    pass\n"),
        ("def f():\n    log(1)\n", "log($$$)", "# off", "def f():\n    # off\n    pass\n"),
        ("a(); log(); b()", "log()", "", "a(); b()"),
        ("# up\na = 1  # side\n# down", "a = 1", "a = 2", "# up\na = 2  # side\n# down"),
        ("if c: a()\n", "a()", "x = 1\ny = 2", "if c:\n    x = 1\n    y = 2\n"),
        ("a()  # one\n\n# two\nb()\nz", "a()\nb()", "c()", "# one\n# two\nc()\nz"),
        ("if c:\n\ta()\n", "a()", "b('''\n x''',\n  1)", "if c:\n\tb('''\n x''',\n\t  1)\n"),
        (
            "if a: x\nelif b: y\nelse: z",
            "if a: x\nelse: $$$REST",
            "$$$REST",
            "if b: y\nelse: z",
        ),
    ],
)
def test_rewrites(before, find, new, after):
    assert rewritten(ANY_NAME + text(before), replace(find, new)) == ANY_NAME + after


@pytest.mark.parametrize(
    ("before", "find", "new", "count", "after"),
    [
        ("f(f(f(1) + 2))", "f($X)", "$X * 3", 3, "(1 * 3 + 2) * 3 * 3"),
        ("x.a.a.a", "$X.a.a", "$X.b", 1, "x.a.b"),
        ("a() or b(); a()", "a()", "a() or b()", 1, "a() or b(); a() or b()"),
        ("np.float(float(x))", "np.float", "float", 1, "float(float(x))"),
        ("f'{a.b}{a.b}'", "a.b", "c.d", "+", "f'{c.d}{c.d}'"),
        ("with a:\n  with a:\n    x\n  y\n", "with a:\n  $$$B", "$$$B", 2, "x\ny\n"),
        ("with a:\n  with a: x; y\n", "with a:\n  $$$B", "if b:\n $$$B", 2, None),
    ],
)
def test_counts_and_nested_matches(before, find, new, count, after):
    after = after or "if b:\n if b:\n  x; y\n"
    assert rewritten(ANY_NAME + before, replace(find, new, count=count)) == ANY_NAME + after


def test_swapped_arguments_are_a_target_and_not_a_result():
    assert plan("f(1, 2)", replace("f($A, $B)", "f($B, $A)")).text() == "f(2, 1)"


def test_captured_statements_keep_their_comments_and_strings():
    before = '''
        class C:
            def f(self):
                with lock:
                    # first
                    text = """
          kept
        """
                    return text  # last
    '''
    wrap = replace("with lock:\n    $$$BODY", "if True:\n  try:\n    $$$BODY\n  finally:\n    pass")
    after = rewritten(before, wrap)
    assert after.count("# first") == after.count("# last") == 1
    assert executed(after)["C"]().f() == "\n  kept\n"


def test_statements_between_two_anchors_are_captured_once():
    before = "a()\n# why\nx = 1  # one\ny = 2  # two\nb()\n"
    assert rewritten(before, replace("a()\n$$$M\nb()", "with a:\n    $$$M")) == text("""
        with a:
            # why
            x = 1  # one
            y = 2  # two
    """)


def test_a_count_spans_files_and_a_later_edit_sees_an_earlier_one():
    planned = plan(
        {"a.py": "x = old()", "b.py": "y = str()", "c.py": "print 'Python 2'"},
        replace("old()", "str()", files="*.py"),
        replace("str()", "int()", files="*.py", count=2),
    )
    assert (planned.text("a.py"), planned.text("b.py")) == ("x = int()", "y = int()")


@pytest.mark.parametrize(
    ("find", "new", "words"),
    [
        ("f($X)", "g($Y)", "does not capture"),
        ("f($$$X)", "g($X)", "does not capture"),
        ("f($_)", "g($_)", "does not capture"),
        ("def f(a, $$$P): x", "y", "where it cannot stand"),
        ("lambda $$$P: x", "y", "where it cannot stand"),
        ("f('a')", 'f( "a" )', "the same code"),
    ],
)
def test_bad_edits(find, new, words):
    with pytest.raises(BadPatch, match=words):
        plan("", replace(find, new))
