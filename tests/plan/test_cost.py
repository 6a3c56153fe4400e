"""The work that planning does, counted and not timed."""

import ast
import gc
from weakref import WeakSet

import pytest

from hatch_patches.model.change import Change, Splice
from hatch_patches.plan.originals import Originals
from hatch_patches.plan.workspace import Workspace
from hatch_patches.syntax import matching
from hatch_patches.syntax.pattern import Pattern
from hatch_patches.syntax.search import search
from hatch_patches.syntax.source import Source
from support.planning import plan

pytestmark = pytest.mark.slow(offline=True)

PADDING = f"TEXT = {'x' * 50_000!r}\n"
CODE = "import a\ndef f(x=1):\n    return a.load(x)\n"
EDITS = [
    {"op": "change-argument", "call": "a.load", "name": "safe", "value": "True"},
    {"op": "replace-code", "find": "a.load($X)", "with": "a.read($X)"},
    {"op": "replace-text", "find": "a.load", "with": "a.read"},
    {"op": "insert-code", "before": "a.load($X)", "code": "print(x)"},
    {"op": "change-default", "within": "f", "name": "x", "value": "2"},
    {"op": "replace-definition", "name": "f", "code": "def f(): ..."},
    {"op": "add-import", "code": "import b"},
    {"op": "replace-import", "module": "a", "with": "import b as a"},
    {"op": "guard-import", "module": "a"},
    {"op": "defer-import", "module": "a"},
]


class Parses:
    """Counts the parses of padded files, and the most of their trees that were alive at once."""

    def __init__(self, monkeypatch):
        self.count = self.most_alive = self.characters = 0
        self._alive, self._parse = WeakSet(), ast.parse
        monkeypatch.setattr(ast, "parse", self)

    def __call__(self, text, *arguments, **keys):
        tree = self._parse(text, *arguments, **keys)
        self.characters += len(text)
        if len(text) > len(PADDING):
            self.count += 1
            self._alive.add(tree)
            if len(self._alive) > max(self.most_alive, 8):
                gc.collect()
            self.most_alive = max(self.most_alive, len(self._alive))
        return tree


@pytest.fixture
def parses(monkeypatch):
    return Parses(monkeypatch)


def package(count, code=CODE):
    return {f"m{number}.py": code + PADDING for number in range(count)}


def everywhere(edit):
    return {"files": "*.py", "count": "+", **edit}


@pytest.mark.parametrize("edit", EDITS, ids=lambda edit: edit["op"])
def test_the_trees_of_finished_files_are_let_go(parses, edit):
    assert plan(package(20), everywhere(edit), versions="==1").state == "pending"
    assert parses.most_alive < 12


def test_the_trees_of_earlier_edits_are_let_go(parses):
    code = "".join(f"print({number})\n" for number in range(20)) + PADDING
    edits = [
        {"op": "replace-code", "files": "mod.py", "find": f"print({n})", "with": f"len([{n}])"}
        for n in range(20)
    ]
    assert plan(code, *edits).state == "pending"
    assert parses.most_alive < 12


def test_a_file_that_cannot_match_is_not_parsed(parses):
    files = package(20, "import a\nload = a.loads(a.b.load)\n") | {"hit.py": CODE}
    assert plan(files, everywhere(EDITS[0])).state == "pending"
    assert parses.count == 0


@pytest.mark.parametrize(
    "edit",
    [
        {"op": "replace-code", "find": "$X == None", "with": "$X is None"},
        {"op": "replace-code", "find": "$X + 77", "with": "abs($X)"},
        {"op": "replace-code", "find": "$D.has_key($K)", "with": "$K in $D", "count": 1},
        {"op": "replace-import", "module": "imghdr", "with": "import filetype as imghdr"},
        {"op": "remove-import", "module": "a", "names": "missing"},
        {"op": "defer-import", "module": "a", "names": "missing"},
    ],
    ids=str,
)
def test_a_miss_with_common_words_parses_few_files(parses, edit):
    files = package(60, "import a\nx = (a == 1, a + 7, 77 in a, None)\n")
    assert plan(files, everywhere(edit)).state == "drifted"
    assert parses.count < 20


def test_each_changed_file_does_not_read_all_the_others(monkeypatch):
    reads, peek = [], Originals.peek
    monkeypatch.setattr(Originals, "peek", lambda *a: reads.append(0) or peek(*a))
    counts = []
    for size in (10, 100):
        reads.clear()
        files = {f"m{n}.py": CODE.replace("f(", f"f{n}(") for n in range(size)}
        assert plan(files, everywhere({"op": "defer-import", "module": "a"})).state == "pending"
        counts.append(len(reads))
    assert counts[1] < 12 * counts[0]


def test_a_word_is_found_alike_before_and_after_indexing():
    files = {"a.py": "é.name".encode(), "b.py": b"names my_name", "c.py": b"", "d.txt": b"name"}
    workspace = workspace_of(files | {"e.py": b"name"})
    workspace.make(Change("c.py", content=b"name = 1"), "# marker")
    workspace.make(Change("e.py", content=b"other"), "# marker")
    for _ in range(10):
        assert workspace.modules_with(["name", "absent"]) == ["a.py", "c.py"]
        assert "a.py" in workspace.modules_with(["é"])


def test_a_miss_in_many_files_parses_few_and_names_the_nearest(parses):
    files = package(60, "print(1)\n") | {"m33.py": CODE}
    planned = plan(files, everywhere({"op": "replace-code", "find": "a.loads(x)", "with": "b(x)"}))
    assert "nearest: m33.py:3" in planned.message
    assert parses.count < 20


@pytest.mark.parametrize("edit", [EDITS[0] | {"value": "-1"}, EDITS[1] | {"with": "$X + 1"}])
def test_a_table_is_not_parsed_again_for_each_row(parses, edit):
    code = "import a\nx = [\n" + "    a.load(1, safe=0),\n    a.load(1),\n" * 200 + "]\n"
    assert plan(code, everywhere(edit)).state == "pending"
    assert parses.characters < 20 * len(code)


@pytest.mark.parametrize(
    "code",
    [
        b"(a\n  # a comment\n  ).\\\n load (1)",
        "\uff41.\uff4coad(1)".encode(),
        b"# coding: utf-7\n+AGE-.load(1)",
        b"f'{a.load(1)}'",
        b"@a.load(1)\ndef f(): ...",
        b"if 0:\r  pass\relse:\r  a.load(1)",
    ],
)
def test_clues_miss_no_spelling_of_a_call(code):
    assert len(search(Pattern("a.load($X)"), Source("m.py", code))) == 1


@pytest.mark.parametrize(
    ("find", "code"),
    [
        ("$X == None", "(a\n== # why\n ((None)))"),
        ("a.b = c.d($X)", "(a.b) =\\\n (c).d(1)"),
        ("a + 10", "a+0xA"),
        ("a + 10", "a + 1_0"),
        ("a + 0", "a + 00"),
        ("a < 10 < b", "(a)<10<b"),
        ("a ** 2", "f'{a**2}'"),
    ],
)
def test_clues_miss_no_spelling_of_an_operation(find, code):
    assert len(search(Pattern(find), Source("m.py", code.encode()))) == 1


@pytest.mark.parametrize(
    "literal",
    [
        "'hello'",
        "'he' \"llo\"",
        "'he'  # on\n R'''llo'''",
        "'he\\\nllo'",
        r"'h\x65llo'",
        r"'h\145llo'",
        r"u'h\u0065llo'",
        r"'h\N{LATIN SMALL LETTER E}llo'",
    ],
)
def test_clues_miss_no_spelling_of_a_string(literal):
    assert search(Pattern("f(key='hello')"), Source("m.py", f"f(key\n= {literal})".encode()))


@pytest.mark.parametrize(
    "find", ["a()\n$$$A\nb()\n$$$B\nc()", "$X()\n$$$\nb()\n$$$\nc()\n$X()", "$$$A\nb()\n$$$B\nc()"]
)
def test_a_miss_with_several_gaps_takes_linear_steps(monkeypatch, find):
    steps, step = [], matching.Matcher._step
    monkeypatch.setattr(matching.Matcher, "_step", lambda *a: steps.append(0) or step(*a))
    counts = []
    for size in (10, 100):
        steps.clear()
        assert not search(Pattern(find), Source("m.py", b"x = c()\n" + b"a()\nb()\n" * size))
        counts.append(len(steps))
    assert counts[1] < 13 * counts[0]


def test_a_dead_end_for_one_capture_is_open_to_another():
    source = Source("m.py", b"x.open()\ny.open()\nz()\ny.close()\n")
    assert [match.line for match in search(Pattern("$F.open()\n$$$\n$F.close()"), source)] == [2]


def workspace_of(files):
    return Workspace(Originals(files.keys, files.get, (3, 10), ""))


def test_a_released_workspace_still_has_its_changes():
    workspace = workspace_of({"m.py": b"x = 1\n"})
    workspace.make(Change("m.py", (Splice(4, 5, "2"),)), "# marker")
    workspace.release()
    assert workspace.result("m.py") == b"# marker\nx = 2\n"
