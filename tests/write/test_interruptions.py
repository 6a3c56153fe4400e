"""A fault at every step that changes the disk."""

import errno
import itertools
import os
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import nullcontext

import pytest

import hatch_patches
from hatch_patches.cli import main
from hatch_patches.targets import probe, scripts
from support.environments import PATCHES, run, unavailable
from support.samples import new_file, swap, value

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

CHANGES = {f"os.{name}" for name in ("rename", "link", "remove", "mkdir", "rmdir", "chmod")}
NO_SUCH_STEP = 99


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def fill_the_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def press_ctrl_c():
    raise KeyboardInterrupt


def with_fault(env, command, step, fault):
    """Runs a command in a child, with the fault before its step'th change to the environment."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    steps = itertools.count()

    def audit(event, arguments):
        changes = event in CHANGES or (event == "open" and arguments[2] & os.O_CREAT)
        if changes and str(env.site) in str(arguments[0]) and next(steps) == step:
            fault()

    code = 70
    try:
        sys.addaudithook(audit)
        code = main([command, "--python", str(env.python), "--patches", str(env.root / "patches")])
        code = code if next(steps) > step else NO_SUCH_STEP
    finally:
        os._exit(code)


@pytest.fixture
def remembered_answers(monkeypatch):
    """Asks the target each question once: hundreds of runs ask the same few."""
    answers, start, answer_of = {}, scripts.start, scripts.answer_of

    def answer(question, data):
        if (key := (*question.command, data)) not in answers:
            answers[key] = answer_of(start(question.command, question.variables), data)
        return answers[key]

    class PutOff(nullcontext):
        def __init__(self, command, variables):
            super().__init__(self)
            self.command, self.variables = command, variables

    for module in (probe, scripts):
        monkeypatch.setattr(module, "start", PutOff)
        monkeypatch.setattr(module, "answer_of", answer)


class Scene:
    """Two distributions, with a changed, a new and a deleted file; unpatched and patched."""

    def __init__(self, env):
        self.env = env
        self.where = {"python": env.python, "patches": env.root / "patches"}
        env.add("second", "1", {"second.py": "ONE = 'one'\n", "gone/data": ""})
        env.patch("a", swap(), new_file())
        trim = {"op": "delete-file", "files": "gone"}
        env.patch("b", swap(files="second.py"), trim, package="second")
        run(env.python, "-m", "compileall", "-q", env.site / "pkg/core.py").expect(0)
        self.after = {}
        for command in ("apply", "revert"):
            assert getattr(hatch_patches, command)(**self.where).ok
            self.after[command] = self.state()
            shutil.copytree(env.site, env.root / command)

    def state(self):
        return self.env.snapshot(), sorted(self.env.site.rglob("*"))

    def set_up_for(self, command):
        shutil.rmtree(self.env.site)
        other = "revert" if command == "apply" else "apply"
        shutil.copytree(self.env.root / other, self.env.site)
        return self.after[other]

    def assert_honest(self):
        """Every file is whole, and `verify` passes only on the complete result."""
        (patched, _), (unpatched, _) = self.after["apply"], self.after["revert"]
        now = self.env.snapshot()
        for path in {*patched, *unpatched}:
            assert now.get(path) in (patched.get(path), unpatched.get(path)), path
        assert hatch_patches.verify(**self.where).ok == (self.state() == self.after["apply"])

    def assert_recovers_by(self, command):
        assert getattr(hatch_patches, command)(**self.where).ok
        assert self.state() == self.after[command]


@pytest.mark.slow
@pytest.mark.parametrize("fault", [kill, fill_the_disk, press_ctrl_c])
@pytest.mark.parametrize("command", ["apply", "revert"])
def test_a_fault_at_every_step(pkg, capsys, remembered_answers, command, fault):
    scene = Scene(pkg)
    expected = {kill: -signal.SIGKILL, fill_the_disk: 1, press_ctrl_c: 130}[fault]
    undone = 0
    for step in itertools.count():
        before = scene.set_up_for(command)
        code = with_fault(pkg, command, step, fault)
        if code == NO_SUCH_STEP:
            break
        # A hard link that fails is made up for by a copy.
        assert code == expected or (code == 0 and scene.state() == scene.after[command]), step
        undone += scene.state() == before
        scene.assert_honest()
        scene.assert_recovers_by(("apply", "revert")[step % 2])
    assert step > 30
    assert fault is kill or undone > 20


@pytest.mark.slow
def test_a_kill_at_every_step_of_the_recovery(pkg, capsys, remembered_answers):
    scene = Scene(pkg)
    scene.set_up_for("apply")
    pkg.patch("a", swap(), new_file(), checks=[{"run": "import os; os.kill(os.getppid(), 9)"}])
    pkg.patches("apply").expect(-signal.SIGKILL)
    pkg.patch("a", swap(), new_file())
    assert "interrupted" in pkg.patches("verify").expect(1).err
    shutil.copytree(pkg.site, pkg.root / "interrupted")
    for step in itertools.count():
        shutil.rmtree(pkg.site)
        shutil.copytree(pkg.root / "interrupted", pkg.site)
        if with_fault(pkg, "revert", step, kill) == NO_SUCH_STEP:
            break
        scene.assert_honest()
        scene.assert_recovers_by("revert")
    assert step > 5


def test_sigterm_rolls_back(pkg):
    stop = "import os, time; os.kill(os.getppid(), 15); time.sleep(60)"
    pkg.patch("a", swap(), checks=[{"run": stop}])
    before = pkg.snapshot()
    pkg.patches("apply").expect(143)
    assert pkg.snapshot() == before


@pytest.mark.slow
def test_what_a_killed_run_and_an_uninstall_leave_is_cleared_away(pkg):
    pkg.patch("a", swap(), checks=[{"run": "import os; os.kill(os.getppid(), 9)"}], optional=True)
    pkg.patches("apply").expect(-signal.SIGKILL)
    pkg.pip("uninstall", "--yes", "pkg")
    assert list(pkg.site.iterdir())
    pkg.patches("apply", "--allow-empty").expect(0)
    assert not list(pkg.site.iterdir())


def test_a_write_that_really_runs_out_of_room(pkg):
    pkg.patch("a", swap(), new_file(content="#" * 50_000 + "\n"))
    before = pkg.snapshot()

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    assert "free space" in pkg.patches("apply", preexec_fn=limit).expect(1).err
    assert pkg.snapshot() == before


def as_a_reader(env, *arguments):
    """Runs the command as a user who can read the checkout and write nothing."""
    prefix = []
    if os.geteuid() == 0:
        if not shutil.which("setpriv"):
            unavailable("setpriv")
        rights = [f"--{kind}-caps=+dac_read_search" for kind in ("inh", "ambient")]
        prefix = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", *rights]
    run("chmod", "-R", "a-w", env.site).expect(0)
    ran = run(*prefix, PATCHES, *arguments, "--python", env.python, cwd=env.root)
    run("chmod", "-R", "u+w", env.site).expect(0)
    return ran


def test_a_read_only_environment(pkg):
    pkg.patch("a", swap(), checks=[{"import": "pkg.core"}])
    before = pkg.snapshot()
    assert "Permission denied" in as_a_reader(pkg, "apply").expect(1).err
    assert pkg.snapshot() == before
    pkg.patches("apply").expect(0)
    as_a_reader(pkg, "verify").expect(0)
    as_a_reader(pkg, "apply").expect(0)


def test_concurrent_runs_all_succeed(env):
    names = [f"n{number}" for number in range(6)]
    env.add("pkg", "1.0", {"pkg/core.py": "".join(f"{name} = '{name}'\n" for name in names)})
    for name in names:
        env.patch(name, swap(name, name.upper()))
    command = [PATCHES, "apply", "--python", env.python]
    runs = [subprocess.Popen([*command, name], cwd=env.root) for name in names + names[:2]]
    assert [process.wait() for process in runs] == [0] * 8
    env.patches("verify", "--strict").expect(0)
    assert [value(env, name) for name in names] == [name.upper() for name in names]
