import re
from contextlib import nullcontext

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import Gate
from hatch_patches.model.plain_versions import is_plainly_open
from hatch_patches.patchfiles import find_patches
from hatch_patches.plan.gates import judge
from support.environments import Env
from support.samples import FILES, swap

INSTALLED = {"numpy": "1.26.4", "vllm": "0.31.1rc1.dev296+gfe4df3df0", "other-lib": "0.0.0"}


def verdict(version="1.0", **gate):
    markers = {
        "python_version": "3.8",
        "python_full_version": "3.8.2",
        "sys_platform": "linux",
        "platform_system": "Linux",
    }
    return judge(Gate(**gate), "pkg", version, INSTALLED.get, markers, INSTALLED)


@pytest.mark.parametrize(
    ("version", "gate", "matches"),
    [
        ("1.0", {"versions": (">1",)}, False),
        ("1.5rc1", {"versions": (">=1,<2",)}, True),
        ("1.0+cu128", {"versions": ("==1.0",)}, True),
        ("3", {"versions": ("<1", ">2")}, True),
        ("1.0ubuntu1", {"versions": ("*",)}, True),
        ("1.0ubuntu1", {"versions": ("===1.0ubuntu1",)}, True),
        ("1.0", {"when": ("numpy>=1.24", "absent")}, False),
        ("1.0", {"when": ("numpy>=1.24", "vllm>0.31.0")}, True),
        ("1.0", {"when": ("absent; python_version > '3.9'",)}, True),
        ("1.0", {"when_any": ("numpy>=2", "absent")}, False),
        ("1.0", {"when_any": ("numpy>=2", "vllm")}, True),
        ("1.0", {"unless": ("numpy<2", "absent")}, False),
        ("1.0", {"unless": ("numpy>=2", "absent")}, True),
        ("1.0", {"environment": "python_version >= '3.10'"}, False),
    ],
)
def test_gate(version, gate, matches):
    answer = verdict(version, **gate)
    assert answer.problem is None
    assert (not answer.closed_because) is matches


def test_a_version_that_cannot_be_compared_is_not_skipped():
    assert "1.0ubuntu1" in verdict("1.0ubuntu1", versions=(">=1",)).problem.message


@pytest.mark.parametrize(
    ("version", "specifier"),
    [
        ("0.31.1rc1.dev296", ">=0.31.1,<0.33"),
        ("1.0rc1", ">=1.0,"),
        ("1.2.3rc1", "==1.2.3"),
        ("1.4.dev3", "~=1.4"),
        ("0.1.dev1+gabc", ">=0.13"),
        ("0.0.0", ">=0.13"),
    ],
)
def test_a_near_miss_is_a_doubt_with_a_specifier_that_works(version, specifier):
    answer = verdict(version, versions=(specifier,))
    assert answer.closed_because
    (suggestion,) = re.findall(r'"(.*)"', answer.doubts[0].hint)
    assert not verdict(version, versions=(suggestion,)).closed_because


@pytest.mark.parametrize(
    ("version", "gate", "doubts"),
    [
        ("1.0", {"when": ("vllm>=0.31.1",)}, ["near-miss vllm 0.31.1"]),
        ("1.0", {"when_any": ("absent", "vllm>=0.31.1")}, ["near-miss vllm 0.31.1"]),
        ("1.0", {"unless": ("vllm>=0.31.1",)}, ["near-miss vllm 0.31.1"]),
        ("1.0", {"when": ("other-lib>=2",)}, ["near-miss other-lib 0.0.0"]),
        ("1.0", {"unless": ("other-lib<2",)}, ["near-miss other-lib 0.0.0"]),
        ("3.0", {"versions": ("<2",), "when": ("vllm>=0.31.1",)}, ["near-miss vllm 0.31.1"]),
        ("1.0", {"when": ("OtherLib",)}, ["mistyped-gate otherlib"]),
        ("1.0", {"unless": ("num_py",)}, ["mistyped-gate num-py"]),
        ("0.1.dev1+gabc", {"fixed_in": ("<1",)}, ["near-miss pkg 0.1"]),
        # The answer does not turn on the doubtful condition, or the skip is plainly meant.
        ("1.0rc1", {"versions": (">=1.0rc2",)}, []),
        ("0.9rc1", {"versions": (">=1",)}, []),
        ("1.0rc1", {"versions": (">=1",), "when": ("absent",)}, []),
        ("1.0", {"when": ("vllm>=0.31.1", "numpy>=2")}, []),
        ("1.0", {"when_any": ("vllm>=0.31.1", "numpy")}, []),
        ("1.0", {"versions": (">=2",), "when": ("otherlib",)}, []),
        ("1.0", {"when": ("other-libs",)}, []),
        ("1.0", {"unless": ("other-lib",)}, []),
    ],
)
def test_a_gate_that_may_miss_by_accident(version, gate, doubts):
    assert [doubt.acceptance for doubt in verdict(version, **gate).doubts] == doubts


@pytest.mark.parametrize(
    ("marker", "hint"),
    [
        ("sys_platform == 'Linux'", "write 'linux'"),
        ("'linux2' == sys_platform", "write 'linux'"),
        ("sys_platform != 'windows'", "write 'win32'"),
        ("'Linux' in sys_platform", "write 'linux'"),
        ("os_name == 'linux'", "write 'posix'"),
        ("platform_system == 'linux' and python_version > '3'", "write 'Linux'"),
        ("platform_python_implementation == 'cpython'", "write 'CPython'"),
        ("python_version == '3.8.10'", "test python_full_version"),
        ("python_full_version == '3.8'", "test python_version"),
        ("sys_platform in 'Linux FreeBSD'", "write 'linux'"),
        ("sys_platform == 'win32'", None),
        ("'win' in sys_platform", None),
        ("sys_platform in 'linux darwin'", None),
        ("sys_platform == 'freebsd14'", None),
        ("platform_machine == 'arm64' or platform_machine == 'AMD64'", None),
    ],
)
def test_a_value_that_its_variable_never_has(env, marker, hint):
    for keys in {"environment": marker}, {"when": f"numpy; {marker}"}:
        file = env.patch("a", swap(), **keys)
        (patch,) = find_patches([file])
        stops = verdict(**patch.gate._asdict()).stops(patch)
        assert [(stop.hint, stop.is_doubt) for stop in stops] == ([(hint, False)] if hint else [])
        with pytest.raises(PatchesError, match=hint) if hint else nullcontext():
            find_patches([file], lint=True)


@pytest.mark.parametrize("keys", [{"versions": "==1.0,==1.1"}, {"when": "numpy>=2,<1"}])
def test_a_specifier_that_nothing_meets(env, keys):
    file = env.patch("a", swap(), **keys)
    (patch,) = find_patches([file])
    assert verdict(**patch.gate._asdict()).stops(patch)[0].code == "mistyped-gate"
    with pytest.raises(PatchesError, match="no version can meet"):
        find_patches([file], lint=True)


def test_an_optional_package_that_is_mistyped(pkg):
    pkg.patch("a", swap(), package="p-kg", optional=True)
    ran = pkg.patches("apply", "--allow-empty").expect(1)
    assert 'accept = ["mistyped-gate p-kg"]' in ran.err


def test_gates_are_answered_by_the_target(tmp_path):
    env = Env(tmp_path, "3.8")
    env.add("pkg", "2.0rc1", FILES)
    env.patch("old", swap(), environment="python_version < '3.9' and os_name == 'posix'")
    env.patch("ours", swap(), when="libcst")
    env.patch("near", swap(), versions=">=2")
    assert "pkg 2.0rc1 is a pre-release" in env.patches("apply").expect(1).err
    env.patch("near", swap(), versions=">=2", accept="near-miss pkg 2.0")
    ran = env.patches("apply", "--json").expect(0)
    assert (ran.states, ran.err) == ({"near": "skipped", "old": "applied", "ours": "skipped"}, "")


@pytest.mark.parametrize(
    ("marker", "matches"),
    [
        ("platform_release >= '5.10'", True),
        ("platform_release < '5.10'", False),
        ("'5.10' < platform_release", True),
        ("platform_release <= '6.1.0'", True),
        ("platform_release == '6.1.*'", True),
        ("platform_release ~= '6.0'", True),
        ("platform_release != '6.1.0'", False),
        ("platform_release == '6.1.0-13-amd64'", True),
        ("platform_release == '6.1.0-13-arm64'", False),
        ("platform_release >= '6.1.0-9-amd64'", True),
        ("platform_release >= '6.1.0-20'", False),
        ("'13-amd' in platform_release and platform_release > '6'", True),
        ("'SMP' in platform_version", True),
        ("platform_version >= '2'", None),
    ],
)
def test_a_gate_on_the_kernel(marker, matches):
    kernel = {"platform_release": "6.1.0-13-amd64", "platform_version": "#1 SMP Debian"}
    for gate in (Gate(environment=marker), Gate(when_any=(f"numpy; {marker}",))):
        answer = judge(gate, "pkg", "1", INSTALLED.get, kernel)
        assert (None if answer.problem else not answer.closed_because) is matches


def test_a_gate_on_this_machines_kernel(pkg):
    pkg.patch("a", swap(), environment="platform_release >= '2.6'")
    assert pkg.patches("apply", "--json").expect(0).states == {"a": "applied"}


RELEASES = st.lists(st.sampled_from(["0", "1", "2", "10", "01"]), min_size=1, max_size=3).map(
    ".".join
)
CLAUSES = st.tuples(st.sampled_from(["==", "!=", "<", "<=", ">", ">="]), RELEASES).map("".join)
SPECIFIERS = st.just("*") | st.lists(CLAUSES, min_size=1, max_size=2).map(",".join)


@settings(max_examples=300)
@given(RELEASES, st.lists(SPECIFIERS, min_size=1, max_size=2), st.lists(CLAUSES, max_size=1))
def test_plain_numbers_get_the_answer_that_packaging_gives(version, versions, fixed_in):
    gate = {"versions": tuple(versions), "fixed_in": tuple(fixed_in)}
    assert is_plainly_open(Gate(**gate), version) == (not any(verdict(version, **gate)))


@pytest.mark.parametrize(
    ("version", "gate"),
    [
        ("2rc1", {"versions": ("<2",)}),
        ("1.0+cpu", {"versions": (">1",)}),
        ("1", {"versions": ("~=2.0",)}),
        ("1", {"fixed_in": ("==1.*",)}),
        ("1", {"when": ("absent",)}),
        ("1", {"environment": "os_name == 'nt'"}),
    ],
)
def test_anything_else_is_left_to_packaging(version, gate):
    assert not is_plainly_open(Gate(**gate), version)
