"""Scratch environments, with made-up or real distributions, and the command run on them."""

import base64
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
import tomlkit
from uv import find_uv_bin

from support.planning import as_bytes
from support.pythons import find_python

REPOSITORY = Path(__file__).resolve().parents[2]
PATCHES = str(Path(sys.executable).with_name("patches"))
UV = find_uv_bin()


def unavailable(what):
    """Skips a test on a machine that lacks something. Under `.ci/run`, that is a failure."""
    (pytest.fail if os.environ.get("TESTS_NEED_ALL") else pytest.skip)(f"{what} is not installed")


def python(version):
    """An interpreter such as "3.8"; the test is skipped if the machine has none."""
    return find_python(version) or unavailable(f"Python {version}")


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def states(self):
        return {entry["id"]: entry["state"] for entry in self.json["patches"]}

    def expect(self, code):
        assert self.code == code, self.text
        return self


def run(*command, cwd=None, env=None, **options):
    """Runs a command; `env` is added to this process's variables."""
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        capture_output=True,
        text=True,
        errors="replace",
        **options,
    )
    return Ran(done.returncode, done.stdout, done.stderr)


def record_hash(data):
    return "sha256=" + base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")


def distribution_files(name, version, files, requires=()):
    """The files of a wheel, metadata included."""
    info = f"{name.replace('-', '_')}-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    metadata += "".join(f"Requires-Dist: {requirement}\n" for requirement in requires)
    files = {path: as_bytes(content) for path, content in files.items()}
    files[f"{info}/METADATA"] = metadata.encode()
    files[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    rows = [f"{path},{record_hash(data)},{len(data)}\n" for path, data in files.items()]
    return files | {f"{info}/RECORD": "".join([*rows, f"{info}/RECORD,,\n"]).encode()}


def build_wheel(folder, name, version, files, requires=()):
    path = Path(folder) / f"{name.replace('-', '_')}-{version}-py3-none-any.whl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as wheel:
        for member, data in distribution_files(name, version, files, requires).items():
            wheel.writestr(member, data)
    return path


def write_files(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(as_bytes(content))


def snapshot(folder, *, bytecode=True):
    """Every file's bytes, by path."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in sorted(Path(folder).rglob("*"))
        if path.is_file() and (bytecode or path.suffix != ".pyc")
    }


@cache
def _empty_venv(base):
    """To copy, which takes a fiftieth of the time of making another."""
    folder = tempfile.TemporaryDirectory()
    run(base, "-m", "venv", "--without-pip", folder.name).expect(0)
    return folder


class Env:
    """A virtual environment in `root/venv`, with a `root/patches` folder for it."""

    def __init__(self, root, version=None):
        self.root = Path(root)
        self.prefix = self.root / "venv"
        self.python = self.prefix / "bin" / "python"
        empty = _empty_venv(python(version) if version else sys.executable).name
        scripts = shutil.ignore_patterns("[Aa]ctivate*")  # They name the folder.
        if not self.python.exists():  # A benchmark keeps its environments.
            shutil.copytree(empty, self.prefix, symlinks=True, ignore=scripts)
        self.prefix.chmod(0o755)
        self.site = next(self.prefix.glob("lib/python*/site-packages"))

    def add(self, name, version, files, requires=()):
        """Lays a made-up distribution down as an installer would."""
        write_files(self.site, distribution_files(name, version, files, requires))

    def pip(self, *arguments):
        return run(sys.executable, "-m", "pip", "--python", self.python, *arguments).expect(0)

    def uv(self, command, *arguments):
        return run(UV, "pip", command, "--python", self.python, *arguments).expect(0)

    def install(self, *requirements):
        """Installs real releases, without their dependencies. uv caches the downloads."""
        self.uv("install", "--no-deps", *requirements)

    def patch(self, patch_id, *edits, checks=(), **keys):
        """Writes a patch file, by default for any version of `pkg`."""
        document = {"package": "pkg", "versions": "*", "reason": "A test needs it."}
        document |= {name.replace("_", "-"): value for name, value in keys.items()}
        document |= {"edit": list(edits)} | ({"check": list(checks)} if checks else {})
        path = self.root / "patches" / f"{patch_id}.toml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(tomlkit.dumps(document), encoding="utf-8")
        return path

    def patches(self, *arguments, env=None, **options):
        """Runs the `patches` command on this environment, from `root`."""
        variables = {"HATCH_PATCHES_PYTHON": self.python, **(env or {})}
        ran = run(PATCHES, *arguments, cwd=self.root, env=variables, **options)
        assert "hatch_patches/cli" not in ran.err, f"a traceback of ours:\n{ran.err}"
        return ran

    def states(self, *arguments):
        return self.patches("status", "--json", *arguments).expect(0).states

    def run(self, code, env=None):
        """Runs Python code in the environment, writing no bytecode."""
        return run(self.python, "-B", "-c", as_bytes(code).decode(), cwd=self.prefix, env=env)

    def snapshot(self, *, bytecode=True):
        return snapshot(self.site, bytecode=bytecode)
