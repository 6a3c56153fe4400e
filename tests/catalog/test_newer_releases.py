import pytest

from hatch_patches.patchfiles.folders import catalog_folder, find_patches


def test_every_patch_is_loud_about_a_newer_release():
    assert {patch.if_newer for patch in find_patches([catalog_folder()])} == {"fail"}


@pytest.mark.parametrize(
    ("version", "state"),
    [
        ("1.6.0.dev20261014", "skipped"),
        ("1.7.0.dev20261025", "outdated"),
        ("1.7.0.dev20261026", "skipped"),
        ("1.7.0", "skipped"),
    ],
)
def test_a_fix_that_is_not_in_version_order(env, version, state):
    env.add("vllm-tpu", "0.32.0", {})
    env.add("ai-dynamo", version, {})
    assert env.states("--catalog")["ai-dynamo/defer-engine-helpers"] == state
