"""`every-op` is an environment that the first release patched. Never regenerate or edit it."""

import shutil
from pathlib import Path

import pytest

from support.environments import snapshot

STORED = Path(__file__).with_name("every-op")
USE = """
import sys
from pkg import code, diffed, imports, threads, version
assert (code.order([1, 2]), code.size(), code.name()) == ([2, 1, 0], sys.maxsize, "new")
assert (imports.encode("a b"), imports.gone, imports.dumps(1)) == ("%22a%20b%22", None, "1")
assert imports.third() == imports.fractions.Fraction(1, 3)
assert (diffed.A, version.VERSION) == (2, 2)
"""


@pytest.fixture
def image(env):
    shutil.copytree(STORED / "patches", env.root / "patches")
    shutil.copytree(STORED / "patched", env.site, dirs_exist_ok=True)
    return env


def test_every_op_stays_applied_and_is_not_rewritten(image):
    inodes = {file: file.stat().st_ino for file in image.site.rglob("*")}
    for command in ("verify", "apply"):
        ran = image.patches(command, "--json", "--strict").expect(0)
        assert (set(ran.states.values()), ran.json["warnings"]) == ({"applied"}, [])
        assert len({patch_id.partition("-")[2] for patch_id in ran.states}) == 15
    assert image.snapshot() == snapshot(STORED / "patched")
    assert {file: file.stat().st_ino for file in image.site.rglob("*")} == inodes
    image.run(USE).expect(0)


def test_every_op_can_be_planned_again_and_reverted(image):
    image.patches("revert", "01-early-import").expect(0)
    image.run(USE).expect(0)
    image.patches("revert").expect(0)
    assert image.snapshot() == snapshot(STORED / "original")
