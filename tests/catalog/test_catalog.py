import re
from itertools import combinations

import pytest

from hatch_patches.patchfiles.folders import catalog_folder, find_patches
from support.environments import REPOSITORY

CATALOG = find_patches([catalog_folder()], lint=True)


def stems(patch):
    """What each path that the patch may edit starts with. An op without `files` may edit any."""
    patterns = [pattern for edit in patch.edits for pattern in edit.values.get("files", [""])]
    return [re.split(r"[*?\[]", one)[0] for one in patterns if not one.startswith("!")]


def test_no_two_patches_can_edit_the_same_file():
    collisions = [
        (one.id, other.id)
        for one, other in combinations(CATALOG, 2)
        if set(one.packages) & set(other.packages)
        and any(a.startswith(b) or b.startswith(a) for a in stems(one) for b in stems(other))
    ]
    assert collisions == []


@pytest.mark.parametrize("patch", CATALOG, ids=lambda patch: patch.id)
def test_a_patch_is_filed_under_its_package_and_gated(patch):
    assert patch.id.partition("/")[0] == patch.packages[0]
    assert "*" not in patch.gate.versions


def test_the_docs_list_every_patch_with_its_versions():
    page = (REPOSITORY / "docs" / "catalog.md").read_text()
    rows = re.findall(r"(?m)^\| `(\S+)` \| `(.*?)` \|", page)
    assert rows == [(patch.id, "`, `".join(patch.gate.versions)) for patch in CATALOG]
