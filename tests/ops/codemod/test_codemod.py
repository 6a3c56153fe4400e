"""codemod: the classes that it runs, the ways in which they fail, and when they run."""

import os
import signal
import subprocess
import textwrap
import time
from pathlib import Path

import pytest

from support.environments import PATCHES, write_files
from support.planning import plan, without_markers

pytestmark = pytest.mark.slow(offline=True)

HEAD = """\
import os, sys, time
import libcst as cst
from libcst import codemod, metadata
from libcst.codemod.visitors import AddImportsVisitor, RemoveImportsVisitor
"""


def on_name(body, base="cst.CSTTransformer", name="Mod"):
    """A class that runs `body` for each name `old`."""
    return (
        f"class {name}({base}):\n    def leave_Name(self, original, node):\n"
        f"        if node.value != 'old': return node\n{textwrap.indent(body, ' ' * 8)}\n"
    )


NEW = "return node.with_changes(value='dir')"
RENAME = on_name(NEW)
COMMAND = "codemod.VisitorBasedCodemodCommand"
EDIT = {"op": "codemod", "files": "**", "source": "mod_code.py"}


def run(files, code, **keys):
    return plan(files, EDIT | keys, sources={"mod_code.py": (HEAD + code).encode()})


@pytest.mark.parametrize(
    ("code", "expected", "said"),
    [
        ("", "codemod-failed", "defines no codemod"),
        (RENAME + on_name(NEW, name="Other"), "codemod-failed", "several codemods: Mod, Other"),
        ("import pytest", "codemod-failed", "only the standard library and libcst"),
        ("open(__file__ + '.json')", "codemod-failed", "put the data in it"),
        (on_name("1 / 0"), "codemod-failed", "mod_code.py:8: 1 / 0"),
        (on_name("sys.exit(0)"), "codemod-failed", "SystemExit"),
        (on_name("os._exit(0)"), "codemod-failed", "exit code 0"),
        (on_name("return cst.Name(f'n{time.time_ns()}')"), "codemod-failed", "another result"),
        (on_name("return cst.Name('class')"), "would-not-compile", "class"),
    ],
)
def test_a_failure_is_one_refusal(code, expected, said):
    files = {"a.py": "def f(): old = 1\n"} | ({"b.py": "old\n"} if "failed" in expected else {})
    planned = run(files, code)
    assert planned.state == "refused"
    assert [problem.code for problem in planned.problems] == [expected]
    assert said in planned.message


def test_a_codemod_that_hangs_is_stopped():
    (problem,) = run("old\n", on_name("while True: pass"), timeout=1).problems
    assert problem.code == "timed-out"


def test_no_change_is_drift():
    assert run("new\n", RENAME).state == "drifted"


def test_a_removed_name_must_not_be_needed():
    code = "class Mod(cst.CSTTransformer):\n    leave_Import = lambda *_: cst.RemoveFromParent()\n"
    (problem,) = run("import os\ndef f():\n    return os.sep\n", code).problems
    assert problem.code == "unbound-name"


def test_only_the_changed_statements_reach_the_file():
    odd = b"try: a\nexcept E : b\n\x0cc = 1\n"
    files = {
        "odd.py": odd + b"old()\nold(old)\nd\r",
        "crlf.py": b"\xef\xbb\xbff(\r\n  a,\n  old)\r\nb",
        "latin.py": b"# coding: latin-1\nold('\xe9')\n",
        "stray.py": b"# \xb1\nold()  # \xff\n",
        "deep.py": b"x = " + b" + ".join([b"a"] * 450) + b"\nold\n",
        "same.py": odd,
    }
    planned = run(files, RENAME, count=6)
    assert planned.state == "pending", planned.message
    for path, data in files.items():
        text = planned.files[path].decode("latin-1").removeprefix("\xef\xbb\xbf")
        expected = data.decode("latin-1").removeprefix("\xef\xbb\xbf").replace("old", "dir")
        assert without_markers(text) == expected
    assert planned.files["odd.py"].count(b"# patches: ") == 2
    assert planned.files["crlf.py"].startswith(b"\xef\xbb\xbf")


def test_a_file_that_libcst_cannot_read_is_refused():
    planned = run({"a.py": "print 1\n", "b.py": "(a): int = 1\n"}, RENAME)
    assert [problem.code for problem in planned.problems] == ["unparsable"] * 2


def test_a_command_with_metadata_imports_options_and_helpers():
    code = f"""
class Helper(cst.CSTTransformer): pass
class Base({COMMAND}): pass
class Mod(Base):
    METADATA_DEPENDENCIES = (metadata.FullyQualifiedNameProvider,)
    @staticmethod
    def add_args(parser): parser.add_argument("--to", default="new")
    def __init__(self, context, to):
        super().__init__(context)
        self.to = to
    def leave_Call(self, original, node):
        print("noise")
        if self.context.full_module_name == "pkg.skipped": raise codemod.SkipFile("no")
        names = self.get_metadata(metadata.FullyQualifiedNameProvider, original.func)
        if "pkg.lib.old" not in [name.name for name in names]: return node
        self.warn("look")
        AddImportsVisitor.add_needed_import(self.context, "other", self.to)
        RemoveImportsVisitor.remove_unused_import_by_node(self.context, original.func)
        return node.with_changes(func=cst.Name(self.to))
"""
    text = "from pkg.lib import old as o\n\no()\n"
    planned = run({"pkg/a.py": text, "pkg/skipped.py": text}, code)
    assert planned.text("pkg/a.py") == "from other import new\n\nnew()\n", planned.message
    assert planned.text("pkg/skipped.py") == text
    assert [(w.code, w.message) for w in planned.doubts] == [("codemod-warning", "look")]


def test_a_transformer_that_is_chosen_by_class_has_metadata():
    line = "self.get_metadata(metadata.PositionProvider, original).start.line"
    code = on_name(f"return cst.Integer(str({line}))", name="Lines")
    code += "    METADATA_DEPENDENCIES = (metadata.PositionProvider,)\n"
    assert run(b"\nx = old\n", RENAME + code, **{"class": "Lines"}).text() == "\nx = 2\n"


def test_files_share_a_process_and_no_state():
    body = "seen.append(1)\nreturn cst.Integer(f'{len(seen)}{os.getpid()}')"
    planned = run({"a.py": "old", "b.py": "old"}, "seen = []\n" + on_name(body), count=2)
    assert planned.text("a.py") == planned.text("b.py") != "old"


@pytest.fixture
def project(env):
    env.add("pkg", "1.0", {"pkg/__init__.py": "def dir(): return 2\nA = 1\nB = old()\n"})
    env.patch("b", EDIT | {"files": "pkg"})
    return env


def test_when_it_runs_and_that_the_ledger_is_enough(project):
    env, log = project, project.root / "ran"
    code = f"{HEAD}open({str(log)!r}, 'w').close()\n{RENAME}"
    trap = "raise SystemExit('imported from the wrong place')"
    write_files(env.root, {"patches/mod_code.py": code, "libcst.py": trap, "time.py": trap})
    write_files(env.site, {"libcst.py": trap})
    env.patches("lint").expect(0)
    assert not log.exists()
    env.patches("apply").expect(0)
    log.unlink()
    for command in ("verify", "status", "apply"):
        env.patches(command).expect(0)
    assert not log.exists()

    write_files(env.root, {"patches/mod_code.py": code + "# Changed.\n"})
    assert env.states() == {"b": "stale"}
    for name in ("b.toml", "mod_code.py"):
        (env.root / "patches" / name).unlink()
    env.patch("a", {"op": "replace-text", "files": "pkg", "find": "A = 1", "with": "A = 100"})
    env.patches("apply", "a").expect(0)
    assert env.run("import pkg; print(pkg.A, pkg.B)").out == "100 2\n"


@pytest.mark.parametrize(
    ("code", "said"), [("import libcst\ndef (", "mod_code.py:2"), ("x = 1", "no LibCST codemod")]
)
def test_lint_reads_the_file(project, code, said):
    write_files(project.root, {"patches/mod_code.py": code})
    assert said in project.patches("lint").expect(2).text


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_run(project, number):
    log = Path(project.root, "pids")
    code = f"""{HEAD}
child = os.spawnlp(os.P_NOWAIT, "sleep", "sleep", "60")
with open({str(log)!r}, "w") as log: print(os.getpid(), child, file=log)
time.sleep(60)
"""
    write_files(project.root, {"patches/mod_code.py": code})
    with subprocess.Popen(
        [PATCHES, "apply", "--python", project.python],
        cwd=project.root,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_for(lambda: log.exists() and log.read_text())
        os.kill(process.pid, number)
    wait_for(lambda: not any(map(is_running, log.read_text().split())))
