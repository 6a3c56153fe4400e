"""Runs the `patches` command in the test's own process, which spares a start of Python."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from functools import partial

import pytest

from hatch_patches.cli import main
from support.environments import Ran


def run_in_process(env):
    """Makes `env.patches` call the command directly, unless the call sets up a process."""
    env.patches = partial(_patches, env, env.patches)
    return env


def _patches(self, in_child, *arguments, env=None, input="", **options):
    if options or any(name.startswith(("PYTHON", "LC_")) for name in env or ()):
        return in_child(*arguments, env=env, **options)
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(out), redirect_stderr(err):
        patch.chdir(self.root)
        patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(input.encode())))
        patch.setattr("tempfile.tempdir", None)
        for name, value in {"HATCH_PATCHES_PYTHON": self.python, **(env or {})}.items():
            patch.setenv(name, str(value))
        code = main([str(word) for word in arguments])
    return Ran(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())
