import pytest

from hatch_patches.drafts.writing import gated_document, render, save
from hatch_patches.model.errors import PatchesError
from hatch_patches.patchfiles.document import read_document


@pytest.mark.parametrize("reason", ["plain", 'a """ b\n[[edit]]\\', "é\r\nb"])
def test_a_saved_document_reads_back_the_same(tmp_path, reason):
    edits = [{"op": "defer-import", "names": ["a", "b"]}, {"op": "add-import"}]
    document = gated_document("pkg", "1.0+cpu", reason, edits, [{"import": "a"}], {"when": "b"})
    save({tmp_path / "pkg/a.toml": render(document)})
    assert read_document(tmp_path / "pkg/a.toml") == document
    assert document["versions"] == "==1.0+cpu"


def test_another_file_is_never_overwritten(tmp_path):
    save({tmp_path / "a.toml": b"one"})
    save({tmp_path / "a.toml": b"one"})
    with pytest.raises(PatchesError, match="exists, with other content"):
        save({tmp_path / "b.toml": b"new", tmp_path / "a.toml": b"two"})
    with pytest.raises(PatchesError, match="cannot write"):
        save({tmp_path / "b.toml": b"new", tmp_path / "a.toml/c.toml": b""})
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a.toml": b"one"}
