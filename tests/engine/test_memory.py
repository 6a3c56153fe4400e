"""Files that are too large to read, and runs that have too little memory."""

import os
import resource
import sys

import pytest

from hatch_patches.model.large_files import MAX_BYTES

pytestmark = pytest.mark.slow(offline=True)

LIMIT = 250 << 20
TEXT = {"op": "replace-text", "files": "pkg/**", "find": "old", "with": "new"}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")


def capped(env, *arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (LIMIT, LIMIT))

    return env.patches(*arguments, preexec_fn=cap)


@linux_only
def test_files_over_the_limit_are_not_read_whole(env):
    env.add("pkg", "1", {"pkg/a.py": "old = 1\n", "pkg/weights.bin": "\0", "pkg/big.py": "#"})
    os.truncate(env.site / "pkg/weights.bin", LIMIT)
    env.patch("p", TEXT)
    capped(env, "apply").expect(0)

    os.truncate(env.site / "pkg/a.py", LIMIT)
    assert capped(env, "verify", "--json").expect(1).states == {"p": "modified"}
    capped(env, "revert", "--force").expect(0)

    os.truncate(env.site / "pkg/big.py", LIMIT)
    env.patch("p", {"op": "replace-code", "files": "pkg/*.py", "find": "old", "with": "new"})
    assert "larger than the limit" in capped(env, "apply").expect(1).text


def test_a_file_over_the_limit_is_searched_to_its_end(env):
    env.add(
        "pkg", "1", {"pkg/a.py": "old = 1\n", "pkg/big": bytes(MAX_BYTES + (2 << 20) - 2) + b"old"}
    )
    env.patch("p", TEXT)
    assert "pkg/big: the text is in a binary file" in env.patches("apply").expect(1).err


def test_a_file_over_the_limit_can_be_overwritten_and_comes_back(env):
    env.add("pkg", "1", {"pkg/big.bin": bytes(MAX_BYTES) + b"end"})
    before = env.snapshot()
    env.patch("p", {"op": "write-file", "path": "pkg/big.bin", "content": "x"}, versions="==1")
    env.patches("apply").expect(0)
    env.patches("revert").expect(0)
    assert env.snapshot() == before


@linux_only
@pytest.mark.parametrize("op", ["replace-code", "replace-text"])
def test_running_out_of_memory_blames_no_patch_and_writes_nothing(env, op):
    env.add("pkg", "1", {"pkg/a.py": "old = 1\n" + "x = [1, 2]\n" * 200_000})
    env.patch("p", TEXT | {"op": op})
    before = env.snapshot()
    assert '"out-of-memory"' in capped(env, "apply", "--json").expect(1).out
    assert env.snapshot() == before


@linux_only
def test_a_target_that_the_kernel_kills_has_run_out_of_memory(env):
    env.add("pkg", "1", {"pkg/a.py": "old = 1\n"})
    env.patch("p", TEXT)
    wrapper = env.root / "python"
    wrapper.write_text(
        f'#!/bin/sh\ncase "$*" in *bytecode.py*) kill -9 $$;; esac\nexec {env.python} "$@"\n'
    )
    wrapper.chmod(0o755)
    ran = env.patches("apply", "--python", wrapper).expect(1)
    assert "ran out of memory" in ran.text
