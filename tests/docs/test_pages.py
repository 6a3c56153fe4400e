"""The manual refers only to what exists."""

import re

import pytest

from hatch_patches.model.state import State
from hatch_patches.patchfiles import find_patches
from hatch_patches.patchfiles.definition import PATCH_KEYS
from support.environments import REPOSITORY

DOCS = REPOSITORY / "docs"
PAGES = [REPOSITORY / "README.md", REPOSITORY / "CONTRIBUTING.md", *sorted(DOCS.rglob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`.*?`", "", page.read_text())
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [
        page.name for page in PAGES[2:] if f"({page.relative_to(REPOSITORY)})" not in readme
    ] == []


def test_each_guarantee_names_a_real_test():
    tests = "".join(file.read_text() for file in REPOSITORY.glob("tests/**/test_*.py"))
    named = re.findall(r"`(test_\w+)`", (DOCS / "guarantees.md").read_text())
    assert len(named) > 30
    assert [name for name in named if f"def {name}(" not in tests] == []


def test_every_problem_code_is_documented():
    source = "".join(file.read_text() for file in REPOSITORY.glob("hatch_plugin/**/*.py"))
    used = set(re.findall(r'(?:\bcode=|\b(?:refused|doubt|warning|Error)\(\s*)"([a-z-]+)"', source))
    documented = set(re.findall(r"(?m)^\| `([a-z-]+)` ", (DOCS / "problems.md").read_text()))
    assert len(used) > 30
    assert used - documented == set()
    assert [code for code in documented if f'"{code}"' not in source] == []


def test_every_key_and_state_is_documented():
    keys, states = ((DOCS / name).read_text() for name in ("patch-files.md", "commands.md"))
    assert [key.name for key in PATCH_KEYS if f"| `{key.name}`" not in keys] == []
    assert [state for state in State if f"| `{state}`" not in states] == []


@pytest.mark.parametrize("page", [PAGES[0], DOCS / "patch-files.md"], ids=lambda page: page.name)
def test_the_first_example_is_a_valid_patch(tmp_path, page):
    (tmp_path / "example.toml").write_text(re.search(r"(?s)```toml\n(.*?)```", page.read_text())[1])
    assert [patch.id for patch in find_patches([tmp_path], lint=True)] == ["example"]
