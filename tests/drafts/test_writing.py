from hypothesis import example, given
from hypothesis import strategies as st

from hatch_patches.drafts.draft import Draft
from hatch_patches.drafts.writing import render
from hatch_patches.patchfiles.document import tomllib
from hatch_patches.targets.archived import Archived

FILES = Archived("pkg", "1.0+cpu", (3, 11), "METADATA", (), {}.get)


@given(st.text(alphabet="a \"'\\\n\r\t\x1b\x7f\0é#[]", max_size=12))
@example('a """ b\n[[edit]]\\')
@example("é\r\nb")
def test_a_document_reads_back_the_same(text):
    edits = [{"op": "defer-import", "names": ["a", text]}, {"op": "add-import"}]
    document = Draft(FILES, "a", text, edits, [{"import": "a"}], {"when": "b"}).document()
    assert tomllib.loads(render(document).decode()) == document
    assert document["versions"] == "==1.0+cpu"


def test_code_of_several_lines_stays_readable():
    assert render({"run": "a = 1\nb = 2\n"}) == b'run = """\na = 1\nb = 2\n"""\n'
