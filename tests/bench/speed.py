"""Times whole processes, interleaved, and prints medians as ratios. See docs/figures/speed.md.

Usage: .venv/bin/python tests/bench/speed.py [ROUNDS [WORD]], where WORD picks rows by name.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.environments import REPOSITORY, Env, build_wheel, run

FUNCTION = '''

def function_{0}(items, limit=10):
    """Sums what is below the limit."""
    total = 0
    for index, item in enumerate(items):
        if item is not None and item < limit:
            total += item * index
        else:
            print("skipping", item, sep=": ")
    return {{"total": total, "count": len(items)}}
'''
HEAD = "from json import dumps, loads\n\n\ndef use(x):\n    return loads(dumps(x))\n"


def module(lines):
    return HEAD + "".join(map(FUNCTION.format, range(lines // FUNCTION.count("\n"))))


def defer(files, names):
    return {"op": "defer-import", "files": files, "module": "json", "names": names, "count": "+"}


class Timed:
    """A command, and the untimed one that sets the scene for it."""

    def __init__(self, env, *command, before=()):
        self.folder, self.command, self.before = env.root, command, before
        self.seconds, self.megabytes = [], 0

    def once(self):
        if self.before:
            run(*self.before, cwd=self.folder).expect(0)
        start = time.perf_counter()
        process = subprocess.Popen(self.command, cwd=self.folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        self.seconds.append(time.perf_counter() - start)
        process.returncode = status
        assert status == 0, self.command
        self.megabytes = max(self.megabytes, usage.ru_maxrss / 1024)

    @property
    def milliseconds(self):
        return statistics.median(self.seconds[1:]) * 1000  # The first run warms the caches.


class Bench:
    def __init__(self, root):
        self.root = root
        self.tool = self.environment("tool", REPOSITORY)
        self.peer = self.environment("peer", "makepatch==0.3.0")

    def environment(self, name, *requirements, version="3.13"):
        env = Env(self.root / name, version)
        if requirements:
            env.uv("install", "--compile-bytecode", *requirements)
        return env

    def sample(self, env, *, lines=50, files=1, others=0):
        modules = {f"pkg/m{number}.py": module(lines) for number in range(files)}
        wheel = build_wheel(env.root, "pkg", "1.0", {"pkg/__init__.py": "", **modules})
        env.uv("install", "--compile-bytecode", wheel)
        for number in range(others):
            env.add(f"other{number}", "1", {f"other{number}/m{n}.py": "" for n in range(10)})
        return env

    def ours(self, name, *, patches=1, names="dumps", **shape):
        env = self.tool if name == "tool" else self.environment(name)
        self.sample(env, **{"files": patches} | shape)
        for number in range(patches):
            files = f"pkg/m{number}.py" if patches > 1 else "pkg/m*.py"
            env.patch(f"p{number}", defer(files, names))
        return self.commands(env)

    def commands(self, env, *options):
        """The first `apply`, a second one, and `verify`."""

        def words(command, *more):
            target = () if env is self.tool else ("--python", env.python)
            return self.tool.prefix / "bin/patches", command, *target, *options, *more

        return (
            Timed(env, *words("apply", "--no-checks"), before=words("revert")),
            Timed(env, *words("apply"), before=words("apply", "--no-checks")),
            Timed(env, *words("verify"), before=words("apply", "--no-checks")),
        )

    def makepatch(self, name, diff):
        env = self.sample(self.peer if name == "peer" else self.environment(name))
        (env.root / "pyproject.toml").write_text('[project]\nname = "app"\nversion = "1"\n')
        (env.root / "patches/packages").mkdir(parents=True)
        (env.root / "patches/packages/pkg@1.0.patch").write_text(diff)
        target = () if env is self.peer else ("--python", env.python)

        def words(*command):
            return self.peer.prefix / "bin/makepatch", "pkg", *target, *command

        # Its start-up hook would apply the patch again before the timed command starts.
        os.environ["MAKEPATCH_DISABLE_STARTUP"] = "1"
        return (
            Timed(env, *words("apply"), before=words("revert", "pkg")),
            Timed(env, *words("status"), before=words("apply")),
        )

    def gnu_patch(self, diff):
        env = self.sample(self.environment("gnu"))
        (env.root / "change.diff").write_text(diff)
        file = env.site / "pkg/m0.py"
        restore = "cp", shutil.copy(file, env.root), file
        return Timed(
            env, "patch", "-p1", "-d", env.site, "-i", env.root / "change.diff", before=restore
        )

    def rows(self):
        libcst = Timed(self.tool, self.tool.python, "-c", "import libcst")
        first, again, verify = self.ours("small")
        _, again_inside, verify_inside = self.ours("tool")
        diff = run(self.tool.prefix / "bin/patches", "diff", cwd=self.tool.root).expect(0).out
        diff = "diff --git a/pkg/m0.py b/pkg/m0.py\n" + diff
        peer_apply, peer_status = self.makepatch("peer-target", diff)
        _, peer_status_inside = self.makepatch("peer", diff)
        vllm = self.environment("vllm", "--no-deps", "vllm-tpu==0.31.0", version="3.12")
        real = self.commands(vllm, "--catalog", "vllm/defer-serial-utils")[0]
        rows = {
            "verify / makepatch status, with --python": (verify, peer_status),
            "idle apply / makepatch status, with --python": (again, peer_status),
            "verify / makepatch status, own environment": (verify_inside, peer_status_inside),
            "idle apply / makepatch status, own environment": (again_inside, peer_status_inside),
            "first apply / makepatch apply": (first, peer_apply),
            "first apply / GNU patch": (first, self.gnu_patch(diff)),
            "5,000 lines / 50 lines": (self.ours("large", lines=5000)[0], first),
            "vllm-tpu / import libcst": (real, libcst),
        }
        for key, what, base in (
            ("patches", "patches", 10),
            ("files", "files", 10),
            ("others", "distributions", 100),
        ):
            few, many = (self.ours(f"{key}{n}", **{key: n}) for n in (base, base * 10))
            rows[f"first apply, {base * 10:,} / {base} {what}"] = many[0], few[0]
            rows[f"verify, {base * 10:,} / {base} {what}"] = many[2], few[2]
        return rows


def main(rounds="21", word=""):
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "HATCH_PATCHES_PYTHON"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as folder:
        rows = {name: pair for name, pair in Bench(Path(folder)).rows().items() if word in name}
        commands = dict.fromkeys(timed for pair in rows.values() for timed in pair)
        for _ in range(int(rounds) + 1):
            for timed in commands:
                timed.once()
    print("| Work | Ratio | Milliseconds | Peak MB |\n|---|---|---|---|")
    for name, (ours, other) in rows.items():
        ratio = ours.milliseconds / other.milliseconds
        times = f"{ours.milliseconds:.0f} / {other.milliseconds:.0f}"
        print(f"| {name} | {ratio:.2f} | {times} | {ours.megabytes:.0f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
