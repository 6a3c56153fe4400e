"""`patches why A`. The modules sleep, and the tests rely only on a sleep's lower bound."""

import socket

import pytest

from hatch_patches.diagnose.why import cuts
from hatch_patches.diagnose.why.savings import rank
from hatch_patches.patchfiles.document import read_document
from hatch_patches.targets.opening import open_environment
from support.environments import Env, run, write_files
from support.in_process import run_in_process

pytestmark = pytest.mark.slow(offline=True)


def slow(seconds, code=""):
    return f"import time\ntime.sleep({seconds})\nVALUE = 7\n{code}"


@pytest.fixture
def env(env):
    run_in_process(env)
    env.add("big", "1.0", {"big.py": slow(0.3, "import below"), "below.py": slow(0.05)})
    env.add("small", "1.0", {"small.py": slow(0.1), "quick.py": "VALUE = 1"})
    return env


def parts(env, code, others=None):
    env.add("pkg", "1.0", {"pkg/__init__.py": "", "pkg/m.py": code} | (others or {}))
    found = env.patches("why", "pkg.m", "--json").expect(0).json
    return {part["module"]: part for part in found["parts"]}


def test_each_part_has_its_cost_and_what_deferring_it_saves(env):
    found = parts(env, "import small, big\nA = small.VALUE\ndef f(): return big.VALUE")
    assert set(found) == {"big", "small"}
    assert found["big"]["saved"] == found["big"]["cost"]
    assert found["big"]["saved"]["seconds"] >= 0.35 and found["big"]["saved"]["modules"] == 2
    assert found["small"]["saved"] == {"seconds": 0, "modules": 0}
    assert "pkg/m.py:2: `small` is needed at import" in found["small"]["obstacle"]


def test_what_another_import_loads_anyway_is_not_saved(env):
    found = parts(env, "import big, below\nA = below.VALUE\ndef f(): return big.VALUE")
    assert found["big"]["saved"]["modules"] == 1


def test_nothing_is_saved_while_one_route_stays(env):
    others = {"pkg/o.py": "import big\nA = big.VALUE"}
    found = parts(env, "import big\nfrom pkg.o import *\ndef f(): return big.VALUE", others)
    assert not found["big"]["edits"] and not found["big"]["saved"]["modules"]


def test_a_slow_module_of_its_own_and_a_subpackage_of_a_needed_one(env):
    env.add("kit", "1.0", {"kit/__init__.py": "A = 1", "kit/extra.py": slow(0.2)})
    code = "from kit import A\nfrom kit.extra import VALUE\nfrom . import table\nB = A\n"
    found = parts(env, code + "def f(): return VALUE, table", {"pkg/table.py": slow(0.1)})
    assert {name for name in found if found[name]["edits"]} == {"kit.extra", "pkg.table"}


def test_a_route_that_cannot_be_cut_is_found_without_trying_the_others(env, monkeypatch):
    users = {f"pkg/u{n}.py": "import small\ndef f(): small.VALUE" for n in range(9)}
    code = "import pkg.all, small\nA = small.VALUE, pkg.all"
    imports = "".join(f"import pkg.u{n}\n" for n in range(9))
    env.add("pkg", "1.0", {"pkg/__init__.py": "", "pkg/m.py": code, "pkg/all.py": imports} | users)
    tried, plan_patch = [], cuts.plan_patch

    def noting(patch, *rest, **keys):
        tried.extend(edit.values for edit in patch.edits)
        return plan_patch(patch, *rest, **keys)

    monkeypatch.setattr(cuts, "plan_patch", noting)
    rank(open_environment(env.python), "pkg.m", 60)
    assert [edit["files"] for edit in tried if edit["module"] == "small"] == [("pkg/m.py",)]


@pytest.mark.parametrize(("count", "is_deferred"), [(1, True), (320, False)])
def test_a_long_edit_must_save_more_than_a_short_one(env, count, is_deferred):
    names = ", ".join(f"n{number}" for number in range(count))
    env.add("kit", "1.0", {"kit.py": slow(0.1, f"({names},) = range({count})")})
    code = f"import big\nfrom kit import {names}\nA = big.VALUE\n__all__ = {names.split(', ')}"
    env.add("pkg", "1.0", {"pkg.py": code})
    found = env.patches("why", "pkg", "--json", "--thorough").expect(0).json["parts"]
    (part,) = (part for part in found if part["module"] == "kit")
    assert part["obstacle"] == (None if is_deferred else "to defer it would save too little")


def test_a_package_that_partly_stays_is_given_the_reason_of_its_weight(env):
    files = {"kit/__init__.py": "", "kit/kept.py": slow(0.2), "kit/extra.py": slow(0.2)}
    env.add("kit", "1.0", files)
    code = "import kit\nfrom kit.kept import VALUE as A\nfrom kit.extra import VALUE\nB = A, kit\n"
    env.add("pkg", "1.0", {"pkg.py": code + "def f(): return VALUE"})
    out = env.patches("why", "pkg", "--thorough").expect(0).out
    assert "the rest stays: " in out and "`A` is needed at import" in out


def test_a_search_that_runs_out_of_time_does_not_say_that_nothing_can_be_deferred(env, monkeypatch):
    env.add("pkg", "1.0", {"pkg.py": "import big\ndef f(): return big.VALUE"})
    monkeypatch.setattr("hatch_patches.diagnose.why.savings._search_seconds", lambda *_: -1)
    ran = env.patches("why", "pkg", "--write", "patches").expect(1)
    assert "; no safe deferral was found in the time allowed" in ran.out
    assert "nothing is written: no safe deferral was found in the time allowed" in ran.err


def test_write_takes_every_saving_in_one_patch(env):
    code = "import small\ntry:\n    import big\nexcept ImportError:\n    big = None\n"
    env.add("pkg", "1.0", {"pkg.py": code + "def f(): return big.VALUE + small.VALUE"})
    before = env.snapshot()
    said = env.patches("why", "pkg", "--write", "patches").expect(0).out
    assert "safe deferrals save" in said and "deferred in pkg.py" in said
    assert env.snapshot() == before
    (patch,) = map(read_document, (env.root / "patches").rglob("*.toml"))
    assert set(patch["check"][0]["must-not-load"]) == {"big", "small"}
    assert not env.patches("apply", "--json").expect(0).json["warnings"]
    env.run("import sys, pkg; assert 'big' not in sys.modules and pkg.f() == 14").expect(0)


def test_an_optional_import_that_a_sibling_takes(env):
    files = {
        "pkg/__init__.py": "from pkg.core import f\nRUN = f",
        "pkg/compat.py": "try:\n    import big\nexcept ImportError:\n    big = None\nONE = 1",
        "pkg/core.py": "from pkg.compat import big, ONE\nA = ONE\ndef f(): return big.VALUE",
    }
    env.add("pkg", "1.0", files)
    env.patches("why", "pkg", "--write", "patches").expect(0)
    env.patches("apply").expect(0)
    env.run("import sys, pkg; assert 'big' not in sys.modules and pkg.f() == 7").expect(0)


def test_a_public_module_keeps_the_names_that_others_may_take_from_it(env):
    env.add("pkg", "1.0", {"pkg.py": "from small import VALUE\ndef f(): return VALUE"})
    env.patches("why", "pkg", "--write", "patches").expect(0)
    env.patches("apply").expect(0)
    env.run("import pkg; from pkg import VALUE; pkg.VALUE = 1; assert pkg.f() == 1").expect(0)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"pkg/m.py": "import small\nA = small.VALUE"}, "is needed at import"),
        (
            {"pkg/m.py": "import sys, small\nsys.modules['small']\ndef f(): small"},
            "deferred, the import raised KeyError",
        ),
        (
            {
                "pkg/m.py": "from pkg import table, plugin\nA = table\ndef f(): plugin",
                "pkg/table.py": "ITEMS = []",
                "pkg/plugin.py": slow(0.1, "from pkg.table import ITEMS\nITEMS.append(1)"),
            },
            "changes `pkg.table.ITEMS`",
        ),
    ],
)
def test_write_writes_nothing_that_is_unsafe(env, files, words):
    env.add("pkg", "1.0", {"pkg/__init__.py": ""} | files)
    ran = env.patches("why", "pkg.m", "--write", "patches").expect(1)
    assert words in ran.out and "nothing is written" in ran.err
    assert not (env.root / "patches").exists()


def test_an_import_that_is_absent_fails_or_is_preloaded(env):
    env.add("pkg", "1.0", {"pkg.py": "import quick\n1 / 0"})
    assert "there is no module pgk" in env.patches("why", "pgk").expect(2).err
    assert "ZeroDivisionError" in env.patches("why", "pkg", "--write", "patches").expect(1).err
    assert "already loaded" in env.patches("why", "os", "--write", "patches").expect(0).out
    assert not (env.root / "patches").exists()


def test_a_module_in_the_working_folder_needs_pythonpath(env):
    (env.root / "app.py").write_text("import small")
    assert "PYTHONPATH=." in env.patches("why", "app").expect(2).err
    assert "small" in env.patches("why", "app", env={"PYTHONPATH": "."}).expect(0).out


def test_one_harmful_deferral_does_not_cost_the_others(env):
    code = "import sys, small, big\nsys.modules['small']\ndef f(): small, big"
    found = parts(env, code)
    assert found["big"]["edits"] and "KeyError" in found["small"]["obstacle"]


def test_a_cycle_that_works_in_only_one_order_keeps_that_order(env):
    files = {
        "pkg/__init__.py": "from .first import A\nfrom .second import B\n__all__ = ['A', 'B']",
        "pkg/first.py": "import small\nA = small.VALUE\nfrom .second import B",
        "pkg/second.py": "from .first import A\nB = A",
    }
    env.add("pkg", "1.0", files)
    said = env.patches("why", "pkg", "small", "--write", "patches").expect(1).err
    assert "`import pkg.second` to fail in a cycle" in said
    env.patches("why", "pkg", "--write", "patches").expect(1)


def test_on_3_15_a_re_export_and_its_user_become_lazy(tmp_path):
    env = run_in_process(Env(tmp_path, "3.15"))
    files = {
        "pkg/__init__.py": "from .table import VALUE\nfrom . import m\nRUN = m.f",
        "pkg/table.py": slow(0.1),
        "pkg/m.py": "from pkg import VALUE\ndef f(): return VALUE",
    }
    env.add("pkg", "1.0", files)
    env.patches("why", "pkg", "--write", "patches").expect(0)
    env.patches("apply").expect(0)
    assert "lazy from pkg import VALUE" in (env.site / "pkg/m.py").read_text()
    env.run("import sys, pkg; assert 'pkg.table' not in sys.modules and pkg.RUN() == 7").expect(0)


TOOL = """
    import sys, big, loud, small
    def main():
        print(small.VALUE)
        if sys.argv[1:]:
            print(big.VALUE)
        sys.exit(2)
    def shout(): loud.VALUE
"""


def test_a_command_loses_only_what_it_loads_and_does_not_use(env):
    env.add("tool", "1.0", {"tool.py": TOOL, "loud.py": slow(0.1, "print('hello')")})
    write_files(env.root, {"main.py": "import time, tool\nprint(time.time())\ntool.main()"})
    found = env.patches("why", "--json", "--write", "patches", "--", "python", "main.py").expect(0)
    (patch,) = (read_document(env.root / file) for file in found.json["written"])
    assert [edit["module"] for edit in patch["edit"]] == ["big"]
    assert patch["check"] == [{"import": "tool", "must-not-load": "big"}]
    assert found.json["seconds"]["before"] >= 0.55 and "many times" in found.err
    env.patches("apply").expect(0)
    assert run(env.python, env.root / "main.py", "more").expect(2).out.endswith("\n7\n7\n")


@pytest.mark.parametrize(("version", "exit_code"), [("3.11", 0), ("3.10", 1)])
def test_a_command_that_tells_a_missing_module_by_its_traceback(tmp_path, version, exit_code):
    code = "try: import absent\nexcept ImportError as error: assert not error.__traceback__.tb_next"
    ran = Env(tmp_path, version).patches("why", "--", "python", "-c", code).expect(exit_code)
    assert ("fails only while its imports are traced" in ran.err) == bool(exit_code)


def test_a_server_up_to_its_first_answer(env):
    server = """
        import big, socket, time
        def unused(): big.VALUE
        def serve(port):
            connection, _ = socket.create_server(("127.0.0.1", port)).accept()
            connection.recv(9999)
            connection.sendall(b"HTTP/1.0 404 No\\r\\nContent-Length: 2\\r\\n\\r\\nhi")
            time.sleep(99)
    """
    env.add("web", "1.0", {"web.py": server})
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = "python", "-c", f"import web; web.serve({port})"
    said = env.patches("why", "--until", f"http://127.0.0.1:{port}/", "--", *command).expect(0).out
    assert "deferred in web.py" in said and "with them it takes" in said


@pytest.mark.parametrize(
    ("code", "words"),
    [("1 / 0", "ZeroDivisionError"), ("import os; print(os.urandom(99))", "other output each")],
)
def test_a_command_that_fails_or_never_does_the_same(env, code, words):
    assert words in env.patches("why", "--", "python", "-c", code).expect(1).err
