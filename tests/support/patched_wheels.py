"""A project that runs `patches wheel` on made-up releases, with a folder for an index."""

import csv
import io
import zipfile
from contextlib import redirect_stderr, redirect_stdout

import pytest

from hatch_patches import cli
from support.environments import Env, Ran, build_wheel, distribution_files, record_hash

FILES = {"pkg/__init__.py": "VALUE = 1\n", "pkg/data.txt": "old\n"}
EDIT = {"op": "replace-text", "files": "pkg/__init__.py", "find": "1", "with": "2"}
CHECK = {"run": "import pkg; assert pkg.VALUE == 2"}


class Project(Env):
    def __init__(self, root):
        super().__init__(root)
        self.index, self.out = self.root / "index", self.root / "wheels"
        self.index.mkdir()
        self.variables = {"PIP_FIND_LINKS": self.index, "XDG_CACHE_HOME": self.root / "cache"}

    def publish(self, name="pkg", version="1.0", files=FILES, requires=()):
        return build_wheel(self.index, name, version, files, requires)

    def publish_members(self, members, filename="pkg-1.0-py3-none-any.whl", **options):
        """`members` are pairs of a name or a ZipInfo, and bytes."""
        with zipfile.ZipFile(self.index / filename, "w", **options) as wheel:
            for name, data in members:
                wheel.writestr(name, data)
        return self.index / filename

    def wheel(self, *arguments):
        return self.command("wheel", *arguments, "--out", "wheels", "--json")

    def command(self, *arguments):
        """Runs the `patches` command in this process, which spares it its imports."""
        with pytest.MonkeyPatch.context() as patching:
            patching.chdir(self.root)
            for name, value in {"HATCH_PATCHES_PYTHON": self.python, **self.variables}.items():
                patching.setenv(name, str(value))
            with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
                code = cli.main(list(map(str, arguments)))
        return Ran(code, out.getvalue(), err.getvalue())

    def built(self, *arguments):
        """The one wheel that the command writes, whose RECORD must be true."""
        [entry] = self.wheel(*arguments).expect(0).json["wheels"]
        assert_record_is_true(self.root / entry["path"])
        return self.root / entry["path"]

    def refuses(self, code, *arguments, exit_code=1):
        """The output of a run that fails with that problem code, and leaves nothing behind."""
        ran = self.wheel(*arguments).expect(exit_code)
        assert ran.json["code"] == code, ran.text
        assert [*self.out.glob("*"), *self.root.glob(".patches-*")] == []
        return ran.err

    def value(self):
        return int(self.run("import pkg; print(pkg.VALUE)").expect(0).out)


def members_of(files=FILES, version="1.0"):
    return list(distribution_files("pkg", version, files).items())


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def assert_record_is_true(wheel):
    files = contents(wheel)
    record = list(files)[-1]
    rows = [[name, record_hash(data), str(len(data))] for name, data in files.items()]
    assert list(csv.reader(files[record].decode().splitlines())) == [*rows[:-1], [record, "", ""]]
