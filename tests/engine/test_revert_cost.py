"""Reverting every patch of a package needs no planning."""

import ast

import hatch_patches


def test_reverting_all_patches_parses_no_file(env, monkeypatch):
    env.add("pkg", "1", {"pkg/a.py": "one = 1\ntwo = 2\n"})
    for word in ("one", "two"):
        env.patch(word, {"op": "replace-text", "files": "pkg/a.py", "find": word, "with": word * 2})
    env.patches("apply").expect(0)

    parsed, parse = [], ast.parse
    monkeypatch.setattr(ast, "parse", lambda text, *more: parsed.append(text) or parse(text, *more))
    report = hatch_patches.revert(patches=env.root / "patches", python=env.python)
    assert not parsed
    assert {result.id: result.state for result in report.patches} == env.states()
