"""`early-import` on awkward modules, run before and after."""

import sys

import pytest

from support.environments import python
from support.planning import plan
from support.programs import output

HEAD = """\
import sys, threading
seen = []
def work(): seen.append("dep.sub" in sys.modules)
def other(): pass
"""
START = "threading.Thread(target=work).start()"
DEP = {"dep/__init__.py": "", "dep/sub.py": ""}
PROBE = """
    import threading, mod
    [thread.join() for thread in threading.enumerate()[1:]]
    print(mod.seen, getattr(mod, "result", None))
"""

ACCEPTED = {
    "plain": START,
    "three lines": "threading.Thread(\n    target=work, daemon=True\n).start()",
    "semicolons": f"a = 1; {START}; b = 2",
    "one-line if": f"if seen == []: {START}",
    "else": f"if seen:\n    {START}\nelse:\n    {START}",
    "after a thread that does not start": f"if seen:\n    {START}\n{START}",
    "elif": f"if seen: pass\nelif {START}: pass",
    "class body": f"class A:\n    {START}\nresult = [name for name in vars(A) if 'dep' in name]",
    "local function": f"def setup(): {START}\nsetup()",
    "executor": "from concurrent.futures import ThreadPoolExecutor as P\n"
    "with P() as pool:\n    pool.submit(work)",
    "imported only later": "t = threading.Thread(target=work)\nt.start()\nt.join()\nimport dep.sub",
    "imported under a condition": f"if seen:\n    import dep.sub\n{START}",
    "imported in a function": f"def g():\n    import dep.sub\n{START}",
    "imported too late in a function": "def g():\n    t = threading.Thread(target=work)\n"
    "    t.start(); t.join()\n    import dep.sub\ng()",
    "only its package imported": f"import dep\n{START}",
    "its name is taken": f"dep = 1\n{START}\nresult = dep",
    "its name is a missing global": f"{START}\ntry: dep\nexcept NameError: result = 'unbound'",
}


def early(files, /, **keys):
    return plan(files, {"op": "early-import", "files": "mod.py", "module": "dep.sub"} | keys)


@pytest.mark.parametrize("code", ACCEPTED.values(), ids=ACCEPTED)
def test_the_module_is_loaded_when_the_thread_runs(code):
    before = output(DEP | {"mod.py": HEAD + code}, PROBE)
    planned = early(HEAD + code)
    assert before.startswith("[False]")
    assert output(DEP | planned.files, PROBE) == before.replace("False", "True")
    assert early(planned.text()).state == "fixed"


def test_it_stays_inside_an_if_and_is_added_once():
    planned = early(f"{HEAD}if seen:\n    a = 1\n    {START}\n    {START}\n")
    assert (
        planned.text()
        == f"{HEAD}if seen:\n    a = 1\n    import dep.sub\n    {START}\n    {START}\n"
    )


@pytest.mark.parametrize(
    "keys", [{"thread": "work"}, {"thread": "a name"}, {"before": "t.start()"}]
)
def test_a_later_thread_can_be_chosen(keys):
    code = "threading.Thread(target=other).start()\n"
    code += "t = threading.Thread(target=work, name='a name')\n"
    planned = early(f"{HEAD}{code}t.start()\n", **keys)
    assert planned.text() == f"{HEAD}{code}import dep.sub\nt.start()\n"


@pytest.mark.parametrize(
    "statement", ["import dep.sub as s", "from dep import sub", "from dep.sub.more import z"]
)
def test_an_earlier_unconditional_import_counts_as_fixed(statement):
    assert early(f"{HEAD}{statement}\n{START}").state == "fixed"


def test_an_import_in_the_function_that_starts_the_thread_counts_if_it_is_unconditional():
    assert early(f"{HEAD}def g():\n    import dep.sub\n    {START}\ng()").state == "fixed"
    conditional = f"{HEAD}def g():\n    if seen: import dep.sub\n    {START}\ng()"
    assert early(conditional).state == "pending"


@pytest.mark.parametrize(
    "code",
    [
        "t = threading.Thread()\nt.name = 'n'\n",
        "class T(threading.Thread):\n    def __init__(self): self.name = 'n'\nt = T()\n",
    ],
)
def test_a_thread_can_be_chosen_by_a_name_that_it_gets_later(code):
    planned = early(f"{HEAD}{START}\n{code}t.start()\n", thread="n")
    assert planned.text().endswith(f"{code}import dep.sub\nt.start()\n")


@pytest.mark.parametrize(("base", "state"), [("threading.Thread", "pending"), ("list", "drifted")])
def test_a_class_of_another_file_is_a_thread_by_its_base(base, state):
    files = {"o.py": f"import threading\nclass Warmer({base}): pass"}
    assert early(files | {"mod.py": "from o import Warmer\nWarmer().start()"}).state == state


def test_it_hides_no_name_of_a_function_or_of_a_sibling():
    planned = early("dep = 1\ndef f():\n    go()\n    return dep\ngo = int", before="go()")
    assert (
        output(DEP | planned.files, "import mod; print(mod.f(), 'dep.sub' in sys.modules)")
        == "1 True"
    )
    planned = early({"mod.py": HEAD + START, "o.py": "dep = 1\nfrom mod import *"})
    assert output(DEP | planned.files, "import o; print(o.dep)") == "1"


@pytest.mark.parametrize(
    ("code", "keys", "state", "words"),
    [
        (HEAD, {}, "drifted", "a thread that starts at import"),
        (f"{HEAD}def later(): {START}", {}, "drifted", "nearest: mod.py:5"),
        (HEAD + START, {"thread": "wrok"}, "drifted", "the threads that start here are `work`"),
        (HEAD + START, {"before": "threading.Timer($$$)"}, "drifted", "nearest: mod.py:5"),
        (HEAD + START, {"module": "mod"}, "refused", "the file itself"),
        (HEAD + START, {"module": "..a"}, "refused", "above the top package"),
        ("'Doc.'", {"before": "'Doc.'"}, "refused", "mod.py:1"),
    ],
)
def test_drift_and_refusals(code, keys, state, words):
    planned = early(code, **keys)
    assert planned.state == state
    assert words in planned.message


def thread_of(body):
    return f"import os\ndef load():\n{body}\nthreading.Thread(target=load).start()\n"


SET = "os.environ['MODE'] = 'fast'  # here"


@pytest.mark.parametrize(
    "code",
    [
        thread_of(f"    {SET}\n    import dep.sub"),
        thread_of("    sys.path.insert(0, 'vendor')  # here\n    __import__('dep.sub')"),
        thread_of("    import config\n    config.MODE = 1  # here\n    work()"),
        thread_of("    prepare()\n    import dep.sub") + "def prepare(): os.chdir('/')  # here",
        f"import os\ndef setup():\n    {SET}\n    {START}\nsetup()",
        f"import os\n{START}\n{SET}\nimport dep.sub",
    ],
)
def test_a_setting_that_the_import_overtakes_gets_a_doubt(code):
    (doubt,) = early(HEAD + code).doubts
    assert doubt.code == "import-before-setting"
    assert (HEAD + code).splitlines()[doubt.line - 1].endswith("# here")


@pytest.mark.parametrize(
    "code",
    [
        thread_of(f"    import dep.sub\n    {SET}"),
        thread_of("    seen.append(os.environ.get('MODE'))\n    import dep.sub"),
        thread_of("    options = {}\n    options['a'] = 1\n    import dep.sub"),
        f"import os\n{SET}\n{START}\nimport dep.sub",
        f"import os\n{START}\nimport dep.sub\n{SET}",
        f"import os\ndef unused():\n    {SET}\n{START}",
    ],
)
def test_other_settings_get_none(code):
    planned = early(HEAD + code)
    assert (planned.state, planned.doubts) == ("pending", ())


LAZY = ["__lazy_modules__ = ['dep.sub']\nimport dep.sub", "__lazy_modules__ = {'dep.' + 'sub'}"]
if sys.version_info >= (3, 15):
    LAZY += ["lazy import dep.sub", "lazy from dep import sub"]


@pytest.mark.parametrize("lazy", LAZY)
def test_a_lazy_import_is_not_an_early_one(lazy):
    edit = {"op": "early-import", "files": "mod.py", "module": "dep.sub"}
    planned = plan(f"{HEAD}{lazy}\n{START}\n", edit, python=(3, 15))
    assert output(DEP | planned.files, PROBE, python("3.15")) == "[True] None"
    assert plan(planned.text(), edit, python=(3, 15)).state == "fixed"
