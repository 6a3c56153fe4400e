import pytest

from support.environments import Env

pytestmark = pytest.mark.slow(offline=True)

OLD = {"op": "replace-text", "files": "pkg/a.py", "find": "old = 1", "with": "old = 2"}
NEW = {"op": "replace-text", "files": "pkg/a.py", "find": "new = 1", "with": "new = 2"}
SPLIT = (OLD | {"before-version": "2"}, NEW | {"from-version": "2"})


@pytest.mark.parametrize(("version", "name"), [("1", "old"), ("2rc1", "old"), ("2+cu1", "new")])
def test_each_release_gets_its_own_edit(tmp_path, version, name):
    env = Env(tmp_path)
    env.add("pkg", version, {"pkg/a.py": f"{name} = 1\n"})
    env.patch("fix", *SPLIT)
    env.patches("apply").expect(0)
    assert env.run(f"import pkg.a; print(pkg.a.{name})").out == "2\n"


def test_an_edit_for_a_later_release_leaves_an_applied_patch_alone(env):
    env.add("pkg", "1", {"pkg/a.py": "old = 1\n"})
    whole = {"op": "write-file", "path": "pkg/a.py", "content": "old = 2\n"}
    env.patch("fix", whole, versions="1")
    env.patches("apply").expect(0)
    env.patch("fix", whole | {"before-version": "2"}, SPLIT[1], versions=["1", "2"])
    env.patches("verify").expect(0)


def test_drift_names_the_edit_by_its_place_in_the_file(env):
    env.add("pkg", "2", {"pkg/a.py": "old = 1\n"})
    env.patch("fix", *SPLIT)
    assert "edit 2, replace-text" in env.patches("apply").expect(1).err


@pytest.mark.parametrize(
    ("keys", "fault"),
    [
        ({"before-version": "2"}, "no edit for 2"),
        ({"from-version": "2"}, "no edit for the earliest"),
        ({"from-version": "2", "before-version": "2"}, "is not above"),
        ({"from-version": ">=2"}, "is not a version"),
    ],
)
def test_every_release_must_keep_an_edit(env, keys, fault):
    env.patch("fix", OLD | keys)
    assert fault in env.patches("lint").expect(2).err
