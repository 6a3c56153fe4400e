"""One project's patches are not another's orphans."""

import shutil

import pytest

import hatch_patches
from support.samples import swap, value


def ship(env, project, patch_id, edit):
    """Installs a project that ships one patch, and returns the folder that has it."""
    file = env.patch(patch_id, edit)
    shipped = f"{project}-1.0.dist-info/extra_metadata/patches"
    env.add(project, "1.0", {f"{shipped}/{file.name}": file.read_bytes()})
    file.unlink()
    return env.site / shipped


@pytest.fixture
def two(pkg):
    ship(pkg, "base", "a", swap())
    ship(pkg, "app", "b", swap("two", "dos"))
    for project in ("base", "app"):
        assert hatch_patches.apply(shipped_by=project, python=pkg.python).ok
    return pkg


def test_each_project_is_verified_and_pruned_alone(two):
    for project in ("base", "app"):
        assert hatch_patches.verify(shipped_by=project, python=two.python).ok
    assert hatch_patches.apply(shipped_by="app", python=two.python, prune=True).ok
    assert (value(two), value(two, "TWO")) == ("uno", "dos")
    assert two.patches("list", "--json").expect(0).states == {"a": "applied", "b": "applied"}


def test_what_an_uninstalled_project_leaves_is_an_orphan(two):
    shutil.rmtree(two.site / "base-1.0.dist-info")
    assert hatch_patches.verify(shipped_by="app", python=two.python).code == "orphaned"


def test_a_patch_that_a_checkout_has_dropped_is_an_orphan_though_its_install_ships_it(two):
    (two.root / "pyproject.toml").write_text('[project]\nname = "App"\n')
    two.patch("c", swap("three", "tres", files="pkg/other.py"))
    assert two.patches("apply", "--json").expect(1).states == {"b": "orphaned", "c": "pending"}


def test_two_projects_that_one_installer_run_builds(pkg):
    def build(project, file):
        return hatch_patches.apply(patches=file, built_project=project, python=pkg.python)

    assert build("base", pkg.patch("a", swap())).ok
    assert build("app", pkg.patch("b", swap("two", "dos"))).ok
    assert build("app", pkg.patch("c", swap("three", "3", files="pkg/other.py"))).code == "orphaned"
