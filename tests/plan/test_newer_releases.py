"""A bump past the gate is loud."""

import pytest

from hatch_patches.model.patch import Gate
from hatch_patches.plan.gates import judge
from support.samples import FILES, swap, value


@pytest.mark.parametrize(
    ("version", "gate", "is_newer"),
    [
        ("1.17.0", {"versions": ("==1.16.0",)}, True),
        ("1.16.0.post1", {"versions": ("==1.16.0",)}, True),
        ("1.17.0rc1", {"versions": ("==1.16.*",)}, True),
        ("2", {"versions": ("<2",)}, True),
        ("2", {"versions": (">1,<2",)}, True),
        ("2", {"versions": ("~=1.4",)}, True),
        ("2", {"versions": ("===1.0",)}, True),
        ("1!0.1", {"versions": ("<2024",)}, True),
        ("1.5", {"versions": ("==1.0", ">=2")}, True),
        ("1.5", {"versions": (">=1,!=1.5",)}, False),
        ("1.15.0", {"versions": ("==1.16.0",)}, False),
        ("1.16.0rc1", {"versions": ("==1.16.0",)}, False),
        ("1", {"versions": (">1,<2",)}, False),
        ("1.0", {"versions": (">=1,!=1.0",)}, False),
        ("2", {"versions": ("===odd",)}, False),
        ("1.16.0+cu128", {"versions": ("==1.16.0",)}, False),
        ("2", {"versions": ("<2",), "when": ("absent",)}, False),
        ("2", {"versions": ("<2",), "unless": ("numpy",)}, False),
        ("2", {"versions": ("<2",), "environment": "python_version > '3.8'"}, False),
        ("2", {"versions": ("<2",), "when": ("numpy>=1",)}, True),
        ("2", {"versions": ("<2",), "when": ("odd>=1",)}, True),
        ("2", {"versions": ("<2",), "fixed_in": (">=2",)}, False),
        ("2", {"versions": ("<2",), "fixed_in": (">=3",)}, True),
    ],
)
def test_what_is_newer(version, gate, is_newer):
    others = {"numpy": "1.26", "odd": "unknown"}
    verdict = judge(Gate(**gate), "pkg", version, others.get, {"python_version": "3.8"})
    assert (verdict.is_newer, verdict.problem) == (is_newer, None)


@pytest.mark.parametrize(
    ("keys", "state"),
    [
        ({}, "outdated"),
        ({"if_newer": "skip"}, "skipped"),
        ({"if_newer": "fail"}, "outdated"),
        ({"if_newer": "fail", "optional": True}, "outdated"),
        ({"if_newer": "fail", "fixed_in": "1.5"}, "skipped"),
        ({"if_newer": "fail", "fixed_in": ["==1.5", ">=2,<3"]}, "skipped"),
        ({"if_newer": "fail", "fixed_in": "==1.5"}, "outdated"),
        ({"fixed_in": "2.0", "versions": ">=1"}, "skipped"),
    ],
)
def test_a_bump(env, keys, state):
    env.add("pkg", "2.0", FILES)
    env.patch("a", swap(), **{"versions": "1.0"} | keys)
    for command in ("apply", "verify"):
        ran = env.patches(command, "--json").expect(1 if state == "outdated" else 0)
        assert (ran.states, ran.json["warnings"]) == ({"a": state}, [])
        assert ("patches update a" in ran.err) is (state == "outdated")
    assert value(env) == "one"


def test_an_outdated_patch_can_still_be_reverted(pkg):
    pkg.patch("a", swap())
    pkg.patches("apply").expect(0)
    pkg.patch("a", swap(), versions="0.9", if_newer="fail")
    pkg.patches("revert").expect(0)
    assert value(pkg) == "one"


@pytest.mark.parametrize("gate", ["==1.0+cu128", "===1.0+cu128", "==1.0"])
def test_a_patched_wheel_is_the_release_that_it_was_made_from(gate):
    verdict = judge(Gate((gate,)), "pkg", "1.0+cu128.patched.0a1b2c3d4e5f", {}.get, {})
    assert not verdict.closed_because
