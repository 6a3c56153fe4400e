"""A doubt stops the run until the patch accepts it. What is applied stays so."""

import json

import pytest

import hatch_patches
from hatch_patches.engine.ledgers import open_installed
from hatch_patches.engine.trial import try_patches
from hatch_patches.patchfiles import find_patches
from hatch_patches.targets.opening import open_environment
from support.environments import write_files
from support.samples import FILES, new_file, swap

ROWS = "def first(rows):\n    return text(next(rows))\n"
TWICE = {"op": "replace-code", "files": "pkg/rows.py", "find": "text($X)", "with": "$X and str($X)"}
ITEM = "evaluated-twice pkg.rows.first:next(rows)"


@pytest.fixture
def pkg(env):
    env.add("pkg", "1.0", FILES | {"pkg/rows.py": ROWS})
    return env


def where(env):
    return {"patches": env.root / "patches", "python": env.python}


def test_a_doubt_stops_the_run_and_its_remedy_settles_it(pkg):
    pkg.patch("a", TWICE)
    before = pkg.snapshot()
    ran = pkg.patches("apply", "--json").expect(1)
    (problem,) = ran.json["patches"][0]["problems"]
    assert (ran.states, problem["remedy"]) == ({"a": "refused"}, {"accept": [ITEM]})
    assert f"accept = {json.dumps([ITEM])}" in ran.err
    assert pkg.snapshot() == before

    pkg.patch("a", TWICE, **problem["remedy"])
    for command in ("apply", "verify"):
        ran = pkg.patches(command, "--json").expect(0)
        assert (ran.states, ran.err) == ({"a": "applied"}, "")


def test_another_doubt_of_the_same_kind_stops_again(pkg):
    pkg.add("pkg", "1.0", {"pkg/rows.py": ROWS + "def last(rows):\n    return text(rows.pop())\n"})
    pkg.patch("a", TWICE | {"count": 2}, accept=ITEM)
    (result,) = hatch_patches.apply(**where(pkg)).patches
    assert f'accept = ["{ITEM}", "evaluated-twice pkg.rows.last:rows.pop()"]' in result.message
    assert len(result.problems) == 1


def test_what_is_certain_cannot_be_accepted(pkg):
    edit = TWICE | {"with": "absent($X)"}
    accept = ["unbound-name absent", "unbound-name pkg.rows.first:absent"]
    pkg.patch("a", edit, accept=accept)
    (result,) = hatch_patches.apply(**where(pkg)).patches
    assert (result.code, "accept" in result.message) == ("unbound-name", False)


@pytest.mark.parametrize("item", ["evaluated-twice", "all", "*", ""])
def test_an_item_must_say_what_it_is_about(pkg, item):
    with pytest.raises(hatch_patches.PatchesError, match="`accept`"):
        find_patches([pkg.patch("a", TWICE, accept=[item])])


@pytest.mark.parametrize("beneath", ["pkg/core.py", "pkg/rows.py"])
def test_an_applied_patch_stays_applied_doubts_and_all(pkg, beneath):
    pkg.patch("b", TWICE, accept=ITEM)
    assert hatch_patches.apply(**where(pkg)).ok
    applied = pkg.snapshot()
    pkg.patch("b", TWICE, unless="p-kg")
    assert hatch_patches.verify(**where(pkg)).ok
    assert hatch_patches.apply(**where(pkg)).ok
    assert pkg.snapshot() == applied

    pkg.patch("a", {"op": "add-import", "files": beneath, "code": "import os"})
    assert hatch_patches.apply(**where(pkg)).ok


def test_a_doubt_that_a_new_patch_brings_to_an_applied_one_stops(pkg):
    pkg.add("pkg", "1.0", {"pkg/rows.py": ROWS.replace("next(rows)", "rows[0]")})
    pkg.patch("b", TWICE)
    assert hatch_patches.apply(**where(pkg)).ok
    pkg.patch("a", TWICE | {"find": "rows[0]", "with": "next(rows)"})
    assert hatch_patches.apply(**where(pkg)).code == "evaluated-twice"


def test_a_patch_that_another_builds_on_is_not_reverted(pkg):
    pkg.patch("a", {"op": "insert-code", "files": "pkg/other.py", "at": "end", "code": "N = 2"})
    pkg.patch("b", {"op": "add-import", "files": "pkg/core.py", "code": "from pkg.other import N"})
    assert hatch_patches.apply(**where(pkg)).ok
    assert hatch_patches.revert("a", **where(pkg)).code == "upsets-applied-patch"


@pytest.mark.parametrize(
    "edit",
    [
        {"op": "replace-code", "find": "int($X)", "with": "$X.real", "count": 2},
        {"op": "replace-text", "find": "import os\n", "with": ""},
    ],
)
def test_what_an_earlier_release_let_pass_does_not_hold_up_other_patches(pkg, monkeypatch, edit):
    code = "import os\nZ = 1\ndef f(a):\n    return int(a), a.real, os\n"
    pkg.add("pkg", "1.0", {"pkg/m.py": code})
    pkg.patch("m", edit | {"files": "pkg/m.py"})
    assert not hatch_patches.apply(**where(pkg)).ok
    with monkeypatch.context() as earlier:
        earlier.setattr("hatch_patches.plan.edits.miscount", lambda *_: [])
        earlier.setattr("hatch_patches.plan.edits.NameCheck.problems", lambda *_: [])
        assert hatch_patches.apply(**where(pkg)).ok
    applied = pkg.snapshot()

    pkg.patch("a", {"op": "replace-text", "files": "pkg/m.py", "find": "Z = 1", "with": "Z = 200"})
    assert hatch_patches.apply(**where(pkg)).ok
    assert hatch_patches.revert("a", **where(pkg)).ok
    assert pkg.snapshot() == applied


def test_data_that_could_be_read_stays_so(pkg):
    pkg.add("pkg", "1.0", {"pkg/a.json": '{"a": 1}'})
    pkg.patch("a", {"op": "replace-text", "files": "pkg/a.json", "find": "1", "with": "1,"})
    assert hatch_patches.apply(**where(pkg)).code == "would-not-compile"


def test_a_trial_finds_what_apply_finds(pkg):
    write_files(pkg.site, {"pkg/core.py": "ONE = 'one'  # By sed.\n"})
    pkg.add("dep", "1.0", {"dep/__init__.py": ""})
    environment = open_environment(pkg.python, [], [])
    installed = open_installed(environment.find(["pkg"]), environment.interpreter)
    for edit, code in [
        (new_file("dep/new.py"), "off-limits"),
        (swap(), "edited-in-place"),
        (TWICE, "evaluated-twice"),
    ]:
        patches = find_patches([pkg.patch("a", edit)])
        assert try_patches(installed, patches).results["a"].code == code
        assert hatch_patches.apply(**where(pkg)).code == code
