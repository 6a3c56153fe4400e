"""A branch that does not use a deferred name works even if the name cannot be imported."""

import ast
import itertools
import random
import textwrap

import pytest

from support.programs import defer, output
from support.rewrites import executed

BODIES = {
    "two of three": "if k == 1: return x(1)\nelif k == 2: return x(2)\nreturn 'plain'",
    "two ifs": "if k == 1: return x(1)\nif k == 2: return x(2)\nreturn 'plain'",
    "around a return": "if k == 1: x(1)\nif not k: return 'plain'\nreturn x(2)",
    "nested": "if k:\n    return x(1)\nelse:\n    if k == 2: x()\nreturn 'plain'",
    "else": "if k == 1: r = x(1)\nelif not k: r = 'plain'\nelse: r = x(2)\nreturn r",
    "a later condition": "if not k: return 'plain'\nelif x(k): return x(1)\nelse: return x(2)",
    "match": "match k:\n    case 1: return x(1)\n    case 2: return x(2)\nreturn 'plain'",
    "handlers": "try: 1 / (k - 1)\nexcept KeyError: x()\nexcept ZeroDivisionError: return x()\n"
    "return 'plain'",
    "in a loop": "for i in [k]:\n    if i == 1: return x(1)\nreturn 'plain'",
    "after continue": "for i in [k]:\n    if not i: continue\n    return x(1)\nreturn 'plain'",
    "in a try": "try:\n    if k: return x(1)\nexcept KeyError: pass\nreturn 'plain'",
    "in a with": "with memoryview(b''):\n    if k: return x(1)\nif k: x()\nreturn 'plain'",
    "closures": "if k == 1: return (lambda: x())()\nif k: [x() for _ in 'a']\nreturn 'plain'",
}


def function(body):
    return "from dep import x\ndef f(k):\n" + textwrap.indent(body, "    ") + "\n"


@pytest.mark.parametrize("keys", [{}, {"keep_attributes": True, "message": "No."}])
@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_only_the_branches_that_use_the_name_need_it(body, keys):
    planned = defer(function(body), **keys)
    code = "import mod; print(mod.f(0), 'dep' in sys.modules, mod.f(1))"
    files = planned.files | {"dep.py": "def x(*a): return 'x'"}
    assert (output(files, code), planned.doubts) == ("plain False x", ())


@pytest.mark.parametrize(
    "body", ["if k: x(1)\nelse: x(2)", "if k: x(1)\nx(2)", "for i in k:\n    if i: x()\n    x()"]
)
def test_one_import_is_enough_where_every_way_needs_it(body):
    assert defer(function(body)).text().startswith("def f(k):\n    from dep import x\n")
    assert defer(function(body)).text().count("import") == 1


@pytest.mark.parametrize("guard", ["ImportError", "Exception", "Unknown"])
def test_a_handler_never_gets_to_hide_a_failed_import(guard):
    text = defer(function(f"try:\n    if k: x()\nexcept {guard}: pass")).text()
    assert text.index("import") < text.index("try")


def random_block(draw, depth, in_loop=False):
    def inner(is_loop=in_loop):
        return textwrap.indent(random_block(draw, depth - 1, is_loop), "    ")

    def test():
        return draw.choice(["k[0]", "k[1]", "k[2]", "not k[0]", "k[1] and x('1')"])

    shapes = [lambda: "seen.append(x('2'))", lambda: "seen.append(0)", lambda: "return seen"]
    if in_loop:
        shapes += [lambda: "continue", lambda: "break"]
    if depth:
        shapes += [
            lambda: f"if {test()}:\n{inner()}",
            lambda: f"if {test()}:\n{inner()}\nelif {test()}:\n{inner()}\nelse:\n{inner()}",
            lambda: f"for _ in range(k[2]):\n{inner(True)}\nelse:\n{inner()}",
            lambda: f"try:\n    1 / k[1]\n{inner()}\nexcept ZeroDivisionError:\n{inner()}",
        ]
    return "\n".join(draw.choice(shapes)() for _ in range(draw.randint(1, 3)))


def test_every_way_to_a_use_passes_an_import():
    draw = random.Random(0)
    for _ in range(150):
        body = f"seen = []\n{random_block(draw, 3)}\nif k[0]: x('3')\nreturn seen"
        before = function(body).replace("dep import x", "builtins import int as x")
        after = defer(before, module="builtins").text()
        assert isinstance(ast.parse(after).body[0], ast.FunctionDef)
        old, new = executed(before)["f"], executed(after)["f"]
        assert all(old(k) == new(k) for k in itertools.product([0, 1], repeat=3)), before
