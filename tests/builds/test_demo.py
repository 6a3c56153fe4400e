import pytest

from support.environments import REPOSITORY, run

pytestmark = pytest.mark.slow


def test_the_demo_shows_the_failure_the_patch_and_the_proof(tmp_path):
    (scratch := tmp_path / "with space").mkdir()
    out = run(REPOSITORY / "images/demo", cwd=tmp_path, env={"TMPDIR": scratch}).expect(0).out
    for words in (
        "ImportError: cannot import name 'DSSKey'",
        "applied  pysftp/defer-dsskey",
        "from paramiko import DSSKey",
        "<class 'pysftp.Connection'>",
        "$ patches verify",
        "applied  pysftp/defer-dsskey",
    ):
        _, found, out = out.partition(words)
        assert found, words
    assert not list(scratch.iterdir())
