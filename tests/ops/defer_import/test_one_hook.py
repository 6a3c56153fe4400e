"""However many edits and patches keep attributes, a file gets one `__getattr__` and `__dir__`."""

import itertools
import shutil

import pytest

from ledger.test_released_images import STORED, USE
from support.environments import Env
from support.in_process import run_in_process
from support.planning import plan
from support.programs import deferral, output

LIBRARIES = {f"{name}.py": f"{name.upper()} = '{name}'" for name in "abc"}
IMPORTS = ["from a import A", "from b import B", "from c import C", "def f(): return A + B + C"]
OWN = "def __getattr__(name):\n    if name == 'old': return 'old'\n    raise AttributeError(name)"
READ = "import mod; print(mod.A, mod.B, mod.C, mod.f(), {'A', 'B', 'C'} <= set(dir(mod)))"


def keeping(module, **keys):
    return deferral(module=module, keep_attributes=True, **keys)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("order", list(itertools.permutations("abc")))
def test_edits_share_the_hooks(order, newline):
    planned = plan(newline.join([*IMPORTS, ""]).encode(), *map(keeping, order))
    text = planned.text()
    assert (text.count("def __getattr__"), text.count("def __dir__")) == (1, 1)
    assert text.count("\n") == text.count(newline) < 42
    assert output(LIBRARIES | planned.files, READ) == "a b c abc True"


@pytest.mark.parametrize("place", range(5))
@pytest.mark.parametrize("order", ["abc", "cba", "bca"])
def test_the_files_own_getattr_still_answers_wherever_it_stands(order, place):
    code = "\n".join([*IMPORTS[:place], OWN, *IMPORTS[place:]])
    planned = plan(code, *map(keeping, order))
    assert planned.text().count("def __getattr__") == 2
    probe = READ + "; print(mod.old, hasattr(mod, 'other'))"
    assert output(LIBRARIES | planned.files, probe) == "a b c abc True\nold False"


def test_a_sibling_in_a_cycle_gets_a_name_that_a_later_edit_defers_higher_up():
    files = {"mod.py": "from a import A\nimport o\nfrom b import B\ndef f(): A, B"}
    planned = plan(files | {"o.py": "from mod import A"}, keeping("b"), keeping("a"))
    assert output(LIBRARIES | planned.files, "import mod, o; print(o.A)") == "a"


def test_each_name_keeps_its_own_message():
    edits = [keeping("a", message="No {a}."), keeping("b"), keeping("c", message="No c.")]
    code = """
        import mod
        for name in "ABC":
            try: getattr(mod, name)
            except AttributeError as error: print(error)
    """
    assert output(plan("\n".join(IMPORTS), *edits).files, code).splitlines() == [
        "No {a}.",
        "cannot import mod.B: No module named 'b'",
        "No c.",
    ]


def test_an_attribute_is_looked_up_once_and_stays_substitutable():
    counting = "asked = []\ndef __getattr__(name):\n    if name != 'A': raise AttributeError\n"
    files = plan("\n".join(IMPORTS), keeping("a")).files
    files |= LIBRARIES | {"a.py": counting + "    asked.append(name)\n    return 'a'"}
    code = """
        import a, mod
        from unittest import mock
        print(mod.A, mod.A, mod.f(), a.asked)
        with mock.patch("mod.A", "z"): print(mod.A, mod.f())
        print(mod.A, mod.f())
    """
    assert output(files, code).splitlines() == ["a a abc ['A']", "z zbc", "a abc"]


@pytest.fixture
def env(tmp_path):
    """A target without `lazy import`, which needs no hooks, whichever Python runs the tests."""
    return run_in_process(Env(tmp_path, "3.11"))


def test_patches_share_the_hooks_and_each_can_be_reverted(env):
    env.add("pkg", "1.0", LIBRARIES | {"mod.py": "\n".join(IMPORTS)})
    original = env.snapshot()
    for name in "cab":
        env.patch(name, keeping(name))
        env.patches("apply").expect(0)
    assert (env.site / "mod.py").read_text().count("def __getattr__") == 1
    env.patches("verify").expect(0)
    env.patches("revert", "a").expect(0)
    assert env.run(READ).expect(0).out == "a b c abc True\n"
    env.patches("revert").expect(0)
    assert env.snapshot() == original


def test_the_hooks_of_the_first_release_are_taken_over(env):
    shutil.copytree(STORED / "patches", env.root / "patches")
    shutil.copytree(STORED / "patched", env.site, dirs_exist_ok=True)
    env.patch("17-more", keeping("urllib.parse", files="pkg/imports.py"))
    assert set(env.patches("apply", "--json").expect(0).states.values()) == {"applied"}
    assert (env.site / "pkg/imports.py").read_text().count("def __getattr__") == 1
    env.run(USE + "imports.quote").expect(0)
    env.patches("verify").expect(0)
