"""All commands answer in one envelope, and a failure has a code."""

import pytest

from support.environments import write_files
from support.samples import swap

pytestmark = pytest.mark.slow(offline=True)

ENVELOPE = {"schema", "ok", "code", "environment", "patches", "warnings", "errors"}


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["apply"], None),
        (["verify"], "not-applied"),
        (["status"], None),
        (["diff"], None),
        (["revert"], None),
        (["lint"], None),
        (["scan", "pkg"], None),
        (["why", "pkg", "json"], None),
        (["edit", "pkg", "--dir", "copy"], None),
        (["edit", "absent"], "not-installed"),
        (["commit", "venv"], "bad-input"),
        (["apply", "--no-such-flag"], "bad-input"),
    ],
)
def test_one_envelope(pkg, arguments, code):
    pkg.patch("a", swap())
    ran = pkg.patches(*arguments, "--json")
    assert ran.json.keys() >= ENVELOPE
    assert (ran.json["code"], ran.json["ok"], ran.code == 0) == (code, not code, not code)


def test_a_problem_has_a_code_and_a_remedy(pkg):
    pkg.patch("a", {"op": "replace-text", "files": "pkg/core.py", "find": " = ", "with": " = 2 * "})
    answer = pkg.patches("apply", "--json").expect(1).json
    (entry,) = answer["patches"]
    (problem,) = entry["problems"]
    assert answer["code"] == entry["code"] == problem["code"] == "too-many-matches"
    assert (problem["path"], problem["remedy"]) == ("pkg/core.py", {"count": 2})


def test_scan_keeps_its_warnings(pkg):
    write_files(pkg.site, {"pkg/other.py": "def (\n"})
    (warning,) = pkg.patches("scan", "pkg", "--json").expect(0).json["warnings"]
    assert "pkg/other.py" in warning


def test_a_repeated_python_is_an_error(pkg):
    pkg.patch("a", swap())
    ran = pkg.patches("apply", "--json", "--python", "other", "--python", "venv").expect(2)
    assert "--python" in ran.json["errors"][0]
    assert "error: --python" in ran.err
