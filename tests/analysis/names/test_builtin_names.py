import pytest

from hatch_patches.analysis.names.builtin_names import builtin_names
from support.environments import python, run


@pytest.mark.parametrize("minor", range(8, 16))
def test_they_are_the_interpreters_own(minor):
    real = run(python(f"3.{minor}"), "-Ic", "print(*dir(__builtins__))").expect(0).out.split()
    ours = {name for name in builtin_names((3, minor)) if not name.startswith("@")}  # pytest's.
    assert ours == set(real)
