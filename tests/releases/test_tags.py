"""Which file an installer would take."""

import platform

import pytest
from packaging.tags import sys_tags

from hatch_patches.releases.files import release_file
from hatch_patches.releases.tags import target_of_interpreter, target_of_markers
from hatch_patches.targets.opening import open_environment

OWN = next(
    tag.platform for tag in sys_tags() if "manylinux" in tag.platform or "mac" in tag.platform
)
MACHINE = platform.machine()


def best(target, *names):
    files = [
        release_file(f"file:///pkg-{name}{'' if '.tar' in name else '.whl'}") for name in names
    ]
    return [file.filename[4:].removesuffix(".whl") for file in target.ranked(files)]


@pytest.fixture(scope="module")
def target():
    """Makes a target on this machine that is not the Python of the tests."""
    interpreter = open_environment().interpreter

    def make(version, suffix):
        markers = interpreter.markers | {"python_version": version}
        return target_of_interpreter(
            interpreter._replace(markers=markers, extension_suffixes=[suffix])
        )

    return make


def test_the_order_is_an_installers(target):
    order = [
        "1+cpu-py3-none-any",
        f"1-10-cp312-cp312-{OWN}",
        f"1-9-cp312-cp312-{OWN}",
        f"1-cp312-cp312-{OWN}",
        f"1-cp310-abi3-{OWN}",
        f"1-cp38-abi3-{OWN}",
        "1-py2.py3-none-any",
        "1.tar.gz",
    ]
    unfit = [
        f"1-cp311-cp311-{OWN}",
        f"1-cp313-abi3-{OWN}",
        f"1-cp312-cp312-musllinux_1_1_{MACHINE}",
        f"1-cp312-cp312-manylinux_2_99_{MACHINE}",
        "1-cp312-cp312-win_amd64",
        "1-py2-none-any",
    ]
    assert best(target("3.12", ".cpython-312-x86_64-linux-gnu.so"), *sorted(order + unfit)) == order


def test_other_builds_of_python(target):
    names = [
        f"1-{tag}-{OWN}"
        for tag in ("cp314-cp314", "cp314-cp314t", "cp39-abi3", "pp311-pypy311_pp73")
    ]
    names.append(f"1-cp314-cp314-musllinux_1_2_{MACHINE}")
    assert best(target("3.14", ".cpython-314t-x86_64-linux-gnu.so"), *names) == [names[1]]
    assert best(target("3.11", ".pypy311-pp73-x86_64-linux-gnu.so"), *names) == [names[3]]
    assert best(target("3.14", ".cpython-314-x86_64-linux-musl.so"), *names) == [names[4]]


def test_a_locks_other_platforms():
    names = [
        "1-cp39-cp39-win_amd64",
        "1-cp39-cp39-linux_s390x",
        "1-cp312-abi3-macosx_11_0_universal2",
    ]
    targets = [("3.9", "win32", "AMD64"), ("3.9", "linux", "s390x"), ("3.13", "darwin", "arm64")]
    for name, values in zip(names, targets, strict=True):
        keys = ("python_version", "sys_platform", "platform_machine")
        assert best(target_of_markers(dict(zip(keys, values, strict=True))), *names) == [name]


def test_a_requirement_takes_a_local_version_and_a_lock_its_own(public, whose):
    public.publish("pkg", "1.0+cpu", {"pkg.py": "cpu"})
    assert whose({"r.txt": "pkg==1.0"}, lock="r.txt") == "cpu"
    assert whose({"r.txt": "pkg===1.0"}, lock="r.txt") == "public"
    assert whose({"poetry.lock": '[[package]]\nname = "pkg"\nversion = "1.0"'}) == "public"
