import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from hatch_patches.model.keys import BadValue
from hatch_patches.ops.shared.base import FILES
from hatch_patches.ops.shared.selection import select

NAMES = ["a", "b", "ab", "a.py", ".a", "A"]
PATHS = [*NAMES, *(f"{x}/{y}" for x in NAMES for y in NAMES)]
PATHS += [f"{x}/{y}/{z}" for x in "ab" for y in "ab" for z in NAMES] + ["a/b/a/b/a.py"]
PARTS = [*NAMES, "*", "**", "*.py", "a*", "?", "a**", "[ab]", "[!a]", "[^a]*", "[a-b]b", "a.p?"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PARTS), min_size=1, max_size=4).map("/".join))
def test_a_pattern_means_what_it_does_in_a_gitignore_file(pattern):
    expected = set(GitIgnoreSpec.from_lines([f"/{pattern}"]).match_files(PATHS))
    assert set(select([pattern], PATHS)) == expected
    assert set(select(["**", f"!{pattern}"], PATHS)) == set(PATHS) - expected


def test_many_double_stars_end():
    assert select(["**/a/" * 40 + "b"], ["a/" * 80 + "c"]) == []


def test_a_range_that_runs_backwards_is_an_error():
    assert FILES.kind.clean(["z-a/[a-z0-9_-].py", "![!-a].py"])
    with pytest.raises(BadValue, match=r"cannot be read: \[z-a\]"):
        FILES.kind.clean(["**", "!pkg/[z-a].py"])
