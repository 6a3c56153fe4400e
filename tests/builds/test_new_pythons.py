"""The tool installed on Python 3.14 and 3.15, where it can read their syntax."""

import pytest

from support.environments import REPOSITORY, Env, run
from support.rewrites import edit
from support.wheelhouse import copy_checkout

pytestmark = pytest.mark.slow

IN_MEMORY = ["tests/ops", "tests/syntax", "tests/analysis"]
# Diffs and regexes are no syntax, and the page and the properties repeat the ops' own tests.
LEFT_OUT = ["apply_diff", "test_regex.py", "test_ops_page.py", "test_properties.py"]
ON_A_TARGET = ["tests/diagnose/scan/test_new_pythons.py", "tests/ledger/test_released_images.py"]
MODULE = """
    import dep, gone
    {lazy}from pkg.parts import PARTS, Removed

    def describe():
        try:
            return t"{{dep.OLD}} of {{{table}}}".values
        except KeyError, OSError:
            return None
    """


@pytest.fixture(
    scope="module",
    params=[pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in ("3.14", "3.15")],
)
def version(request):
    return request.param


@pytest.fixture(scope="module")
def tool(tmp_path_factory, version):
    root = tmp_path_factory.mktemp("tool")
    tool = Env(root, version)
    tool.uv("install", "pip", f"{copy_checkout(root / 'project')}[test]")
    # A codemod's process writes no bytecode, and would compile all this each time.
    run(tool.python, "-c", "import libcst.codemod, libcst.matchers, libcst.metadata").expect(0)
    return tool


def test_the_tests_of_the_ops_pass(tool, tmp_path):
    options = [
        "-q",
        "-m",
        "not slow or slow(offline=True)",
        "-p",
        "no:cacheprovider",
        "--basetemp",
        tmp_path / "inner",
    ]
    options += [f"--ignore=tests/ops/{name}" for name in LEFT_OUT]
    run(tool.python, "-m", "pytest", *options, *IN_MEMORY, *ON_A_TARGET, cwd=REPOSITORY).expect(0)


def test_a_module_in_the_new_syntax_is_patched_and_reverted(tool, version, tmp_path):
    newest = {"lazy": "lazy ", "table": "len({**part for part in PARTS})"}
    module = MODULE.format_map(newest if version == "3.15" else {"lazy": "", "table": "len(PARTS)"})
    env = Env(tmp_path, version)
    env.add("dep", "1.0", {"dep.py": "NEW = 7\n"})
    env.add("pkg", "1.0", {"pkg/mod.py": module, "pkg/parts.py": "PARTS = [{1: 2}]\n"})
    original = env.snapshot()
    env.patch(
        "mend",
        edit("remove-import", "pkg/mod.py", module="gone"),
        edit("remove-import", "pkg/mod.py", module="pkg.parts", names="Removed"),
        edit("replace-code", "pkg/mod.py", find="dep.OLD", with_="dep.NEW"),
        edit("defer-import", "pkg/mod.py", module="dep"),
        checks=[{"import": "pkg.mod", "must-not-load": ["dep"]}],
    )

    def patches(command):
        run(tool.prefix / "bin/patches", command, "--python", env.prefix, cwd=env.root).expect(0)

    patches("apply")
    patches("verify")
    env.patches("verify").expect(0)  # An older Python, which cannot parse the file, can verify it.
    loaded = env.run("import sys, pkg.mod; print('pkg.parts' in sys.modules, pkg.mod.describe())")
    assert loaded.expect(0).out == f"{version == '3.14'} (7, 1)\n"
    patches("revert")
    assert env.snapshot() == original
