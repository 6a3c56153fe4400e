"""An image says what it carries."""

import shutil

import pytest

from support.environments import REPOSITORY, write_files
from support.samples import FILES, LEDGER, swap

pytestmark = pytest.mark.slow(offline=True)

CVE = "CVE-2026-0001"


@pytest.fixture
def image(env):
    env.add("Pkg.Name", "1.0+cpu", FILES)
    words = {"package": "pkg-name", "reason": "Why.", "upstream": "https://x.test/1"}
    env.patch("a", swap(), fixes=[CVE, "GHSA-9wx4-h78v-vm56"], **words)
    env.patch("b", swap("three", "tres", "pkg/other.py"), package="pkg-name", fixes=CVE)
    env.patches("apply").expect(0)
    shutil.rmtree(env.root / "patches")
    return env


def stated(env):
    document = env.patches("list", "--format", "openvex").expect(0).json
    return [statement["vulnerability"]["name"] for statement in document["statements"]]


def test_the_ledgers_are_enough(image):
    first, second = image.patches("list", "--json").expect(0).json["patches"]
    where = {"id": "a", "package": "pkg-name", "version": "1.0+cpu", "state": "applied"}
    assert first.items() >= (where | {"reason": "Why.", "upstream": "https://x.test/1"}).items()
    assert (second["upstream"], second["fixes"]) == (None, [CVE])
    assert "applied  a (pkg-name 1.0+cpu)\n    reason: Why." in image.patches("list").expect(0).out


def test_an_openvex_document(image):
    command = "list", "--format", "openvex", "--author", "A team"
    first, second = (image.patches(*command, env={"SOURCE_DATE_EPOCH": 60}).json for _ in "12")
    assert first == second
    assert first.pop("@id").startswith("urn:uuid:")
    assert first.pop("tooling").startswith("hatch-patches")
    purl = "pkg:pypi/pkg-name@1.0%2Bcpu"
    assert first.pop("statements")[0] == {
        "vulnerability": {"name": CVE},
        "products": [{"@id": purl, "identifiers": {"purl": purl}}],
        "status": "fixed",
        "status_notes": "a: Why. b: A test needs it.",
    }
    assert first == {
        "@context": "https://openvex.dev/ns/v0.2.0",
        "author": "A team",
        "timestamp": "1970-01-01T00:01:00Z",
        "version": 1,
    }


@pytest.mark.parametrize(
    ("files", "state"),
    [
        ({"pkg/other.py": FILES["pkg/other.py"]}, "pending"),
        ({"pkg/other.py": "THREE = 3\n"}, "modified"),
        ({"pkg/other.abi3.so": b"\0"}, "refused"),
    ],
)
def test_nothing_is_stated_for_a_patch_that_is_not_in_effect(image, files, state):
    write_files(image.site, files)
    assert image.patches("list", "--json").expect(0).states == {"a": "applied", "b": state}
    assert stated(image) == ["GHSA-9wx4-h78v-vm56"]


def test_a_fix_of_which_one_half_is_applied(pkg):
    pkg.patch("a", swap(), fixes=CVE)
    pkg.patch("for-another-release", swap(), fixes=CVE, versions=">=2")
    pkg.patches("apply").expect(0)
    assert stated(pkg) == [CVE]
    pkg.patch("b", swap("two", "dos"), fixes=CVE)
    assert stated(pkg) == []

    pkg.patches("apply", "a").expect(0)
    (pkg.root / "patches").rename(pkg.root / "away")
    assert stated(pkg) == []
    pkg.patches("apply", "--patches", "away").expect(0)
    assert stated(pkg) == [CVE]
    pkg.patches("revert", "b").expect(0)
    assert stated(pkg) == []


def test_fixes_that_are_added_or_dropped_later(pkg):
    for keys, expected in (({}, []), ({"fixes": CVE}, [CVE]), ({}, [])):
        pkg.patch("a", swap(), **keys)
        pkg.patches("apply").expect(0)
        assert stated(pkg) == expected


def test_what_the_first_release_stored(env):
    shutil.copytree(REPOSITORY / "tests/ledger/every-op/patched", env.site, dirs_exist_ok=True)
    entries = env.patches("list", "--json").expect(0).json["patches"]
    assert [(e["state"], e["reason"]) for e in entries] == [("applied", "One of each op.")] * 16


def test_no_patches_and_bad_input(pkg):
    assert "no patches" in pkg.patches("list").expect(0).out
    pkg.patch("a", swap(), fixes="CVE-1 CVE-2")
    assert "not a vulnerability's id" in pkg.patches("lint").expect(2).err
    write_files(pkg.site, {LEDGER: "{"})
    assert pkg.patches("list", "--json").expect(1).json["code"] == "ledger-damaged"
