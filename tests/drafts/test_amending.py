import codecs

import pytest

from hatch_patches.drafts.amending import PatchFile
from hatch_patches.drafts.resaving import resave
from hatch_patches.patchfiles import find_patches
from support.environments import snapshot

BEFORE = """\
# Why we carry this.
package  = 'pkg'
versions = "1"  # tested
reason = '''
Two
lines.'''

# The fix.
[[edit]]  # first
  op = "write-file"
  path = "pkg/a.py"  # here

  # Not a file.
  content = ""

# The proof.
[[check]]
import = "pkg"
"""
NEW = {"op": "write-file", "path": "pkg/b.py", "source": "b.txt"}
NEW_TEXT = '[[edit]]\nop = "write-file"\npath = "pkg/b.py"\nsource = "b.txt"\n'
AFTER = BEFORE.replace('"1"  # tested\n', '["1", "2"]  # tested\n').replace(
    'content = ""\n', f'content = ""\n  before-version = "2"\n\n{NEW_TEXT}from-version = "2"\n'
)
SAVED = {
    "plain": str.encode,
    "windows": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "mixed": lambda text: text.replace("'pkg'\n", "'pkg'\r\n").encode(),
}


def opened(folder, content, name="fix"):
    (folder / f"{name}.toml").write_bytes(content)
    return PatchFile.of(next(patch for patch in find_patches([folder]) if patch.id == name))


def merged(file, version="2"):
    return file.widened(version).with_edits_replaced([1], version, [NEW], {"b.txt": b"new"})


@pytest.mark.parametrize("saved", SAVED)
def test_comments_layout_and_line_ends_survive(tmp_path, saved):
    file = opened(tmp_path, SAVED[saved](BEFORE))
    file.path.chmod(0o640)
    resave([merged(file)], [])
    assert snapshot(tmp_path) == {"fix.toml": SAVED[saved](AFTER), "b.txt": b"new"}
    assert file.path.stat().st_mode & 0o777 == 0o640


def test_a_replaced_edit_leaves_the_comments(tmp_path):
    resave([merged(opened(tmp_path, BEFORE.encode()), "1")], [])
    text = (tmp_path / "fix.toml").read_text()
    assert all(f"# {words}" in text for words in ("The fix.", "first", "Not a file.", "The proof."))
    assert NEW_TEXT in text
    assert "pkg/a.py" not in text


def test_an_edit_whose_source_alone_changes_keeps_its_comments(tmp_path):
    text = f'package = "pkg"\nversions = "1"\nif-newer = "fail"\nreason = "Why."\n{NEW_TEXT}'
    text = text.replace('"b.txt"', '"b.txt"  # from upstream')
    (tmp_path / "b.txt").write_bytes(b"old")
    resave([merged(opened(tmp_path, text.encode()), "1")], [])
    assert snapshot(tmp_path) == {"fix.toml": text.encode(), "b.txt": b"new"}


def test_a_list_that_ends_in_a_comment(tmp_path):
    text = BEFORE.replace('"1"  # tested', """[\n  "1"  # it's, "tested"\n  # "3",\n]  # all""")
    file = opened(tmp_path, text.encode())
    resave([file.widened("2")], [])
    assert """  "1",  # it's, "tested"\n  # "3",\n  "2"\n]  # all\n""" in file.path.read_text()


def test_a_list_of_several_lines_inline_edits_and_no_last_line_end(tmp_path):
    text = 'package = "pkg"\nreason = "r"\nedit = [{op = "write-file", path = "a", content = ""}]\n'
    file = opened(tmp_path, (text + 'versions = [\n  "==0.9",  # old\n  "==1",\n]').encode())
    resave([merged(file)], [])
    assert '[\n  "==0.9",  # old\n  "==1",\n  "==2",\n]\n' in file.path.read_text()
    assert len(find_patches([tmp_path])[0].edits) == 2


def test_lists_of_the_whole_patch_grow_and_keep_what_they_have(tmp_path):
    text = BEFORE.replace("reason =", 'accept = "hunk-moved f"  # seen\nreason =')
    file = opened(tmp_path, text.encode()).with_items("accept", ["hunk-moved f", "left-out a.c"])
    resave([merged(file.with_items("check", [{"run": "a = 1\nb = 2"}]))], [])
    (patch,) = find_patches([tmp_path])
    assert patch.accept == ("hunk-moved f", "left-out a.c")
    assert [check.module or check.code.strip() for check in patch.checks] == ["pkg", "a = 1\nb = 2"]
    assert '"left-out a.c"]  # seen' in file.path.read_text()
