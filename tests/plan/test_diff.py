import random

import pytest

from hatch_patches.plan.diff import unified_diff
from support.environments import run, write_files
from support.planning import plan


@pytest.mark.parametrize("words", [3, 40, 10**9])
def test_git_and_the_op_both_get_the_new_file_from_a_diff(tmp_path, words):
    chance = random.Random(words)
    for _ in range(15):
        old = [b"%d\n" % chance.randrange(words) for _ in range(chance.choice([5, 50, 400]))]
        new = list(old)
        for _ in range(chance.randint(1, 20)):
            start, other = chance.randint(0, len(new)), chance.randint(0, len(old))
            new[start : start + chance.randint(0, 4)] = old[other : other + chance.randint(0, 4)]
        before, after = b"".join(old), b"".join(new) + b"end"
        diff = unified_diff("f", before, after)
        write_files(tmp_path, {"f": before, "d": diff})
        run("git", "apply", "d", cwd=tmp_path).expect(0)
        assert (tmp_path / "f").read_bytes() == after
        edit = {"op": "apply-diff", "source": "d"}
        assert plan({"f": before}, edit, sources={"d": diff}).files["f"] == after


def test_a_long_file_shows_only_what_changed():
    old = [b"line %d\n\n" % number for number in range(500)]
    new = [b"new\n\n" if number % 10 == 0 else line for number, line in enumerate(old)]
    lines = unified_diff("f", b"".join(old), b"".join(new)).splitlines()[2:]
    assert [line[:1] for line in lines if line[:1] in b"-+"] == [b"-", b"+"] * 50
