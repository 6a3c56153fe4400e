"""Judges a carried patch for history.py, with `ast` and ruff, and with no code of the tool's.

Each function takes the files of the old release, of that release patched, of the new release,
and of the result. A change is a count of lines, each known by its text and its function or class.
"""

import ast
import json
import re
import subprocess
import sys
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

RUFF = Path(sys.executable).with_name("ruff")


@cache
def _placed_lines(source):
    lines = source.decode().split("\n")
    owners = [""] * len(lines)
    for node in ast.walk(ast.parse(source)):  # Outer definitions come first.
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            for index in range(node.lineno - 1, node.end_lineno):
                owners[index] += f".{node.name}"
    placed = ((owner, line.strip()) for owner, line in zip(owners, lines, strict=True))
    return Counter(entry for entry in placed if entry[1] and not entry[1].startswith("#"))


@cache
def _name_faults(source):
    """Undefined names, and definitions that hide an unused one."""
    command = [RUFF, "check", "--isolated", "--select=F811,F821", "--output-format=json", "-"]
    found = json.loads(subprocess.run(command, input=source, capture_output=True).stdout)
    return Counter(fault["message"].partition(" from line")[0] for fault in found)


def _change(before, after):
    """The lines that are added, and those that are removed."""
    before, after = _placed_lines(before), _placed_lines(after)
    return after - before, before - after


def _with_old_class_names(old, new, source):
    """`source`, with the old name of each class that has kept its place under a new one."""
    before, after = (re.findall(rb"(?m)^class (\w+)", text) for text in (old, new))
    for was, now in zip(before, after, strict=True) if len(before) == len(after) else ():
        if was not in after and now not in before:
            source = re.sub(rb"\b%s\b" % now, was, source)
    return source


def faults_of_carrying(old, patched, new, result):
    """The result must parse, lose no name, and differ from the release as the patch did."""
    faults = []
    new, result = (
        {path: _with_old_class_names(old[path], new[path], files[path]) for path in old}
        for files in (new, result)
    )
    for path in old:
        try:
            added, removed = _change(new[path], result[path])
        except SyntaxError as error:
            return [f"{path} does not parse: {error.msg}"]
        meant_added, meant_removed = _change(old[path], patched[path])
        faults += [f"{path}: adds {line} elsewhere" for line in added - meant_added]
        faults += [f"{path}: removes {line} elsewhere" for line in removed - meant_removed]
        faults += _missing(path, old[path], patched[path], result[path])
        # Upstream has added the line, and the result has it once more.
        again = [
            line
            for line in added
            if _placed_lines(new[path])[line] >= _placed_lines(patched[path])[line]
        ]
        if again and len(again) == len(added):
            faults.append(f"{path}: repeats {again[0]}")
        known = _name_faults(new[path]) | _name_faults(patched[path])
        faults += [f"{path}: {message}" for message in _name_faults(result[path]) - known]
    return faults


def faults_of_retiring(old, patched, new, result):
    """The release must have each line that the patch adds, in the same function."""
    return [
        fault for path in old for fault in _missing(path, old[path], patched[path], result[path])
    ]


def _missing(path, old, patched, result):
    added, removed = _change(old, patched)
    present = _placed_lines(result)
    unwrapped = defaultdict(str)  # A formatter may have broken a line in several.
    for owner, text in present:
        unwrapped[owner] += "".join(text.split())
    lacking = [line for line in added if "".join(line[1].split()) not in unwrapped[line[0]]]
    faults = [f"{path}: lacks {line}" for line in lacking]
    kept = [line for line in removed if present[line] >= _placed_lines(old)[line]]
    return faults + [f"{path}: still has {line}" for line in kept]
