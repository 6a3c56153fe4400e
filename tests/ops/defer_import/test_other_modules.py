"""Doubts about moving an import that rest on other modules, and the items that accept them."""

import pytest

from support.rewrites import edit, stops

USER = "import dep\ndef f(): return dep.x\n"
DEFER = edit("defer-import", module="dep")
EFFECT = "import-has-side-effect"


@pytest.mark.parametrize(
    ("dep", "changed"),
    [
        ("def patch():\n  import json\n  json.dumps = repr\npatch()", ["json.dumps"]),
        ("try:\n  import json\n  json.dumps = repr\nexcept OSError: pass", ["json.dumps"]),
        (
            "import sys\nsys.path.append('a')\nsys.meta_path.append(1)",
            ["sys.path", "sys.meta_path"],
        ),
        ("import json, sys\nif sys.platform == 'a': json.dumps = repr", []),
    ],
)
def test_each_change_that_the_module_is_sure_to_make_is_a_doubt_of_its_own(dep, changed):
    assert stops({"mod.py": USER, "dep.py": dep}, DEFER) == [f"{EFFECT} dep:{c}" for c in changed]


@pytest.mark.parametrize(
    ("dep", "expected"),
    [
        ("ALL = []\ndef mark(f):\n  ALL.append(f)\n  return f", [f"{EFFECT} extra:dep.ALL"]),
        ("def mark(f): return f", []),
    ],
)
def test_another_distributions_decorator_is_judged_by_its_code(dep, expected):
    files = {
        "mod.py": USER.replace("dep", "extra"),
        "extra.py": "import dep\n@dep.mark\ndef g(): 1",
    }
    assert stops(files | {"dep.py": dep}, edit("defer-import", module="extra")) == expected


@pytest.mark.parametrize(
    ("lines", "expected"),
    [("X = T['a']\nimport again", [f"{EFFECT} fill:table.T"]), ("import again\nX = T['a']", [])],
)
def test_another_route_to_the_module_must_come_in_time(lines, expected):
    files = {
        "mod.py": f"import fill\nfrom table import T\n{lines}\ndef f(): return fill",
        "table.py": "T = {}",
        "fill.py": "from table import T\nT['a'] = 1",
        "again.py": "import fill",
    }
    assert stops(files, edit("defer-import", module="fill")) == expected


def test_an_import_that_tests_for_a_missing_package():
    files = {"mod.py": USER, "o.py": "try: import mod\nexcept ImportError: mod = None"}
    assert stops(files, DEFER) == ["import-is-a-test o:mod"]
    assert stops(files | {"dep.py": ""}, DEFER) == []


@pytest.mark.parametrize(
    ("code", "tail", "other"),
    [
        (
            "import-in-thread",
            "from o import spawn\ndef s(): spawn(f)",
            "import threading\ndef spawn(job): threading.Thread(target=job).start()",
        ),
        (
            "import-at-exit",
            "from o import last\n@last\ndef s(): f()",
            "import atexit\ndef last(job): return atexit.register(job)",
        ),
        ("import-at-exit", "", "from mod import f\nclass A:\n  def __del__(self): f()"),
        (
            "import-in-thread",
            "import threading as t\nJ = {1: f}\ndef s(): t.Thread(target=J[1])",
            "",
        ),
    ],
)
def test_a_function_that_runs_late_by_a_longer_way(code, tail, other):
    assert stops({"mod.py": USER + tail, "o.py": other}, DEFER) == [f"{code} mod.f:dep"]


@pytest.mark.parametrize(
    ("line", "other"),
    [
        ("import o; o.prepare()", "import os\ndef prepare(): os.environ['A'] = '1'"),
        ("import o", "import os\nos.environ['A'] = '1'"),
    ],
)
def test_an_early_import_that_overtakes_a_setting_in_another_file(line, other):
    module = (
        f"import threading\ndef f():\n  {line}\n  import dep\nthreading.Thread(target=f).start()"
    )
    early = edit("early-import", module="dep")
    assert stops({"mod.py": module, "o.py": other}, early) == [
        "import-before-setting dep:os.environ"
    ]


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ("import dep\ndep.make()", [f"{EFFECT} extra:dep.SEEN"]),
        ("import dep\nTHING = dep.make()", []),
        ("import dep\nclass A(dep.Model): pass", []),
        ("from dep import gone\n@gone\ndef g(): 1", []),
    ],
)
def test_a_third_packages_housekeeping_is_no_side_effect(extra, expected):
    dep = "SEEN = []\ndef make(): SEEN.append(1)\nclass Model:\n  def __init_subclass__(c): make()"
    files = {"mod.py": USER.replace("dep", "extra"), "extra.py": extra, "dep.py": dep}
    assert stops(files, edit("defer-import", module="extra")) == expected
