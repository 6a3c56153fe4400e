"""No file imports itself by way of others, even inside a function or under TYPE_CHECKING."""

from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

import hatch_patches
from hatch_patches.analysis.modules.imports import all_imports
from hatch_patches.syntax.source import Source


def cycle_in(package):
    """The modules of one import cycle in a package's folder; empty if it has none."""
    sources = [
        Source(path.relative_to(package.parent).as_posix(), path.read_bytes())
        for path in package.rglob("*.py")
    ]
    modules = {source.module for source in sources}
    graph = {
        source.module: {
            imported.full_name if imported.full_name in modules else imported.module
            for imported in all_imports(source)
        }
        for source in sources
    }
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1]
    return []


def test_the_source_has_no_cycle():
    assert cycle_in(Path(hatch_patches.__file__).parent) == []


@pytest.mark.parametrize(
    "back",
    [
        "import pkg.a",
        "def f():\n    from pkg import a",
        "if TYPE_CHECKING:\n    from .a import A",
    ],
)
def test_a_cycle_is_found(tmp_path, back):
    package = tmp_path / "pkg"
    package.mkdir()
    (package / "a.py").write_text("from pkg.b import B")
    (package / "b.py").write_text(back)
    assert set(cycle_in(package)) == {"pkg.a", "pkg.b"}
