"""What is read from the source of an old release, and what is not taken for evidence."""

import ast
from textwrap import dedent

import pytest

from hatch_patches.diagnose.fix.history.copying import copied
from hatch_patches.diagnose.fix.history.names import Former
from hatch_patches.diagnose.fix.history.parameters import signature_of, successor
from hatch_patches.diagnose.fix.history.release import Release
from hatch_patches.diagnose.fix.history.search import Break
from hatch_patches.diagnose.fix.remedy import Unfit
from hatch_patches.plan.workspace import package_of

WARN = "warnings.warn('Use `times` instead.', DeprecationWarning)"
USE_MS = "warnings.warn('`wait` is deprecated, use `ms` instead')"
TIMES = "def times(a, b=2):\n    return a * b\n"
DEPRECATED = """
def deprecated(thing, text=""):
    warnings.warn(text)
"""


def release(version, source):
    files = {
        "lib/__init__.py": f"import warnings\n{DEPRECATED}{dedent(source)}".encode(),
        "lib-1.dist-info/METADATA": b"Name: lib\nLicense: MIT\n",
        "lib-1.dist-info/LICENSE": b"Copyright (c) the authors of lib\n",
    }
    return Release(package_of(files, (3, 12)), "lib", version)


def broken(gone, kept=TIMES):
    return Break(release("1.0", dedent(kept) + dedent(gone)), release("2.0", kept), ">=2.0")


def former(gone, kept=TIMES):
    found = broken(gone, kept)
    return Former(found, found.old.find("lib.old"))


@pytest.mark.parametrize(
    "gone",
    [
        "old = times",
        "def old(a, b=2):\n    text = 'No.'\n    warnings.warn(text)\n    return times(a, b)",
        "old = deprecated(times, 'gone soon')",
        f"def old(x, y=2):\n    'Text.'\n    {WARN}\n    return times(x, b=y)",
        "@deprecated('soon')\ndef old(*args, **kwargs):\n    return times(*args, **kwargs)",
        f"def old(x, y=2):\n    {WARN}\n    return x * y",
        f"def __getattr__(name):\n    if name == 'old':\n        {WARN}\n        return times",
        "def __getattr__(name):\n    if name != 'old':\n        raise KeyError\n    return times",
        "OLD = {'old': ('lib.times', times)}\ndef __getattr__(name):\n    return OLD[name][1]",
        "import sys\nif sys.version_info < (3,):\n    old = len\nelse:\n    old = times",
        "try:\n    text = unicode\n    old = len\nexcept NameError:\n    old = times",
    ],
)
def test_an_alias_or_a_shim_is_followed(gone):
    assert former(gone).same() == ["lib.times"]


@pytest.mark.parametrize(
    "body",
    [
        "def old(a, b=3):\n    return times(a, b)",
        "def old(a, b=2):\n    return times(b, a)",
        "def old(a):\n    return times(a, 3)",
        f"def old(a, b=2):\n    {WARN}\n    return str(times(a, b))",
        "def old(a, b=2):\n    print(a)\n    return times(a, b)",
        "def old(a, b=2):\n    deprecated(a, 'It is kept.')\n    return times(a, b)",
        "import functools\n@functools.cache\ndef old(a, b=2):\n    return times(a, b)",
        "import os\nif os.name:\n    old = times\nelse:\n    old = len",
    ],
    ids=["default", "order", "constant", "result", "effect", "work", "decorator", "either"],
)
def test_what_does_more_than_hand_on_is_no_shim(body):
    assert former(body).same() == former(body).likely() == []


def test_a_fallback_on_the_standard_library_is_the_one_that_counts():
    gone = "try:\n    from urlparse import old\nexcept ImportError:\n    from json import old"
    assert former(gone).same() == ["json.old"]


@pytest.mark.parametrize(
    "source",
    [
        "import sys\nNAMES = {'.new': ['old']}\nsys.modules[__name__] = Lazy(NAMES)",
        "if TYPE_CHECKING:\n    from .new import old\ndef __getattr__(name): ...",
    ],
)
def test_a_lazy_module_has_the_names_that_it_lists(source):
    files = {"lib/__init__.py": source.encode(), "lib/new.py": b"def old(): ..."}
    assert Release(package_of(files, (3, 12))).find("lib.old").name == "lib.new.old"


def test_a_subclass_is_a_shim_only_if_it_warns():
    init = f"    def __init__(self, *a):\n        {WARN}\n        super().__init__(*a)"
    assert former(f"class old(New):\n{init}", "class New: ...\n").same() == ["lib.New"]
    assert former("class old(New):\n    pass", "class New: ...\n").same() == []


def test_a_warning_names_a_function_with_the_same_parameters():
    body = f"\n    {WARN}\n    return sum([a] * b)"
    assert former(f"def old(a, b=2):{body}").likely() == ["lib.times"]
    decorated = "@deprecated('1.0', text='times')\ndef old(a, b=2):\n    return sum([a] * b)"
    assert former(decorated).likely() == ["lib.times"]
    assert former(f"def old(a, b, c):{body}").likely() == []


def copy_of(gone, kept=TIMES):
    found = broken(gone, kept)
    move = copied(found, found.old.find("lib.old"), "lib.old", "app/main.py")
    assert (move.new, {path for path, _ in move.copies}) == (
        "app._lib_1_0.old",
        {"app/_lib_1_0.py"},
    )
    return "\n".join(dict.fromkeys(code for _, code in move.copies))


def test_a_copy_has_what_it_needs_and_its_origin():
    gone = f"""
    import math
    MARK = object()
    def old(a: int = MARK) -> int:
        {WARN}
        return 0 if a is MARK else math.floor(times(a))
    """
    code = copy_of(gone)
    assert code.startswith("# Copied from lib in lib 1.0 (licence: MIT).\n# Copyright (c) the auth")
    assert "from lib import times" in code
    assert "warn" not in code
    names = {}
    exec(code.replace("from lib import times", TIMES), names)
    assert (names["old"](), names["old"](1.3)) == (0, 2)


@pytest.mark.parametrize(
    ("gone", "kept", "why"),
    [
        ("class old(Exception): ...", "def run():\n    raise old\n", "uses it too"),
        ("class old(Exception): ...", "import lib\ndef run():\n    raise lib.old\n", "uses it too"),
        ("old = 2", "def kind():\n    return old\n", "uses it too"),
        ("old = 'a'", "def is_it(x):\n    return x == old\n", "uses it too"),
        ("old = {}\nold.update(a=1)", "", "uses it too"),
        ("def old():\n    global count\n    count = 1", "", "relies on the rest"),
        ("def old():\n    return __package__", "", "a copy lacks"),
        ("def old():\n    from . import extra\nextra = 1", "", "relies on the rest"),
        ("def old():\n    return settings.GONE", "settings = object()\n", "would need `settings`"),
        ("def old():" + "\n    print()" * 400, "", "too large"),
    ],
    ids=[
        "raised",
        "by-module",
        "number",
        "tag",
        "filled-in",
        "state",
        "its-file",
        "import",
        "setting",
        "size",
    ],
)
def test_what_is_not_small_and_self_contained_is_not_copied(gone, kept, why):
    with pytest.raises(Unfit, match=why):
        copy_of(gone, kept)


def test_a_value_that_a_lazy_module_only_hands_on_is_copied():
    hook = "def __getattr__(name):\n    if name == 'alias':\n        return old\n"
    assert "old = [1]" in copy_of("old = [1]", hook)


def test_a_warning_class_is_copied_though_the_provider_gave_it():
    gives = release("1.0", "class old(Warning): ...\ndef run():\n    warnings.warn('', old)")
    found = Break(gives, release("2.0", "def run(): ..."), ">=2.0")
    assert copied(found, gives.find("lib.old"), "lib.old", "app.py").new == "_app_lib_1_0.old"


def test_a_copy_that_would_make_a_broken_call_is_refused():
    old = release("1.0", f"{TIMES}def old():\n    return times(1, b=1)")
    found = Break(old, release("2.0", "def times(a): ..."), ">=2.0")
    with pytest.raises(Unfit, match="would need `times`"):
        copied(found, old.find("lib.old"), "lib.old", "app.py")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("(wait=1):\n    sleep(wait)", "(*, delay=1):\n    sleep(delay)", ("delay", "$VALUE")),
        ("(wait=1):\n    sleep(wait)", "(delay=1):\n    sleep(delay / 1000)", None),
        ("(wait=1):\n    sleep(wait)", "(delay=9):\n    sleep(delay)", None),
        ("(wait=1):\n    sleep(wait)", "():\n    sleep(1)", None),
        (
            "(wait=None, ms=0):\n    if wait: ms = wait * 1000",
            "(ms=0): ...",
            ("ms", "$VALUE * 1000"),
        ),
        (f"(wait=None, ms=0):\n    {USE_MS}\n    ms = int(wait)", "(ms=0): ...", None),
        (f"(wait=None, ms=0):\n    {USE_MS}\n    sleep(wait * 1000)", "(ms=0): sleep(ms)", None),
        (
            f"(wait=None, ms=0):\n    {USE_MS}\n    sleep(wait)",
            "(ms=0): sleep(ms)",
            ("ms", "$VALUE"),
        ),
        ("(wait=None, delay=0):\n    sleep(wait or delay)", "(delay=0): ...", ("delay", "$VALUE")),
        (f"(wait=None):\n    if wait:\n        {WARN}", "(): ...", ("", "$VALUE")),
        (
            "(wait=None, how=None):\n    warnings.warn('`wait`: use `how=Slow(by=...)`')",
            "(how=None): ...",
            ("how", "lib.Slow(by=$VALUE)"),
        ),
    ],
)
def test_what_a_keyword_has_become(old, new, expected):
    old, new = (release("", f"class Slow: ...\ndef f{text}") for text in (old, new))
    found = successor(old, signature_of(old, "lib.f"), signature_of(new, "lib.f"), "wait")
    assert (found and found[:2]) == expected


def test_a_class_takes_the_keywords_that_it_hands_to_its_base():
    source = """
    class Base:
        def __init__(self, *, size=0): ...
    class Box(Base):
        def __init__(self, label, **rest):
            super().__init__(**rest)
    """
    signature = signature_of(release("", source), "lib.Box")
    calls = ["Box(1, size=2)", "Box(1, colour=2)", "Box(size=2)", "Box(1, 2)", "Box(**all)"]
    accepted = [signature.accepts(ast.parse(call, mode="eval").body) for call in calls]
    assert accepted == [True, False, False, False, True]


def test_a_dead_branch_in_a_try_and_a_bare_field():
    branches = "if sys.version_info >= (3, 99): from new import x\n    else: from old import x"
    found = release("1.0", f"import sys\ntry:\n    {branches}\nexcept ImportError: pass\n")
    assert found.find("lib.x").name == "old.x"
    assert release("1.0", "class C:\n    x: int").find("lib.C.x").name == "lib.C.x"
