"""`scan` of environments with Python 3.14 and 3.15."""

import sys

import pytest

from support.environments import Env, python, run

pytestmark = pytest.mark.slow(offline=True)

FIRST_WITH_A_LIST = 10
LEFT_OUT = {"msilib"}  # Only Windows ever had it.


def standard_library(minor):
    listing = run(python(f"3.{minor}"), "-c", "import sys; print(*sys.stdlib_module_names)")
    return {name for name in listing.expect(0).out.split() if name[0] != "_"} - LEFT_OUT


def scanned(tmp_path, version, files):
    env = Env(tmp_path, version)
    env.add("pkg", "1.0", {"pkg/__init__.py": "", "pkg/dep.py": "X = 1\n"} | files)
    return env.patches("scan", "pkg", "--json").json


def files_found(report):
    return {finding["file"] for finding in report["findings"]}


@pytest.mark.parametrize("minor", [13, 14, 15])
def test_it_finds_the_modules_that_only_other_versions_have(tmp_path, minor):
    libraries = {other: standard_library(other) for other in range(FIRST_WITH_A_LIST, 16)}
    varying = set.union(*libraries.values()) - set.intersection(*libraries.values())
    files = {f"pkg/uses_{name}.py": f"import {name}\n" for name in varying}
    absent = {f"pkg/uses_{name}.py" for name in varying - libraries[minor]}
    assert files_found(scanned(tmp_path, f"3.{minor}", files)) == absent


@pytest.mark.parametrize(
    ("version", "failing"),
    [("3.13", "templates pools frozen"), ("3.14", "nodes frozen"), ("3.15", "nodes checks")],
)
def test_it_finds_the_names_that_only_other_versions_have(tmp_path, version, failing):
    files = {
        "pkg/templates.py": "from string.templatelib import Template\n",
        "pkg/pools.py": "from concurrent import interpreters\n",
        "pkg/nodes.py": "from ast import Num\n",
        "pkg/frozen.py": "from types import LazyImportType\n",
        "pkg/checks.py": "from typing import no_type_check_decorator\n",
    }
    expected = {f"pkg/{name}.py" for name in failing.split()}
    assert files_found(scanned(tmp_path, version, files)) == expected


@pytest.mark.parametrize(("version", "fails"), [("3.14", True), ("3.15", False)])
def test_a_listed_import_fails_at_import_only_where_it_is_not_lazy(tmp_path, version, fails):
    files = {"pkg/mod.py": "__lazy_modules__ = ['pkg.dep']\nfrom pkg.dep import Gone\n"}
    assert bool(files_found(scanned(tmp_path, version, files))) == fails


def test_new_syntax_is_read_or_left_out_with_a_hint(tmp_path):
    code = """
        lazy from pkg.dep import Gone, X
        try:
            table = {**part for part in [{1: t"{X}"}]}
        except KeyError, ValueError:
            pass
        """
    files = {"pkg/mod.py": code, "pkg/user.py": "from pkg.mod import X, table, absent\n"}
    report = scanned(tmp_path, "3.15", files)
    if sys.version_info >= (3, 15):
        assert [finding["names"] for finding in report["findings"]] == [["absent"]]
    else:
        assert not report["findings"] and not report["ok"]
        assert "run `patches` with Python 3.15" in str(report["warnings"])


@pytest.mark.parametrize("version", ["3.12", "3.14"])
def test_a_byte_that_is_not_utf_8(tmp_path, version):
    report = scanned(tmp_path, version, {"pkg/mod.py": b"from pkg.dep import Gone  # \xb1\n"})
    assert files_found(report) == {"pkg/mod.py"}
    assert ("not UTF-8: pkg/mod.py" in str(report["warnings"])) == (version == "3.14")
