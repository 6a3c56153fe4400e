import pytest

from support.planning import METADATA, plan

HEAD = "Name: pkg\nRequires-Dist: proto-buf-extra<1\n"
TAIL = "Provides-Extra: x\n\nRequires-Dist: proto-buf<1\n"


def change(*lines, newline="\n", **keys):
    text = HEAD + "".join(f"Requires-Dist: {line}\n" for line in lines) + TAIL
    edit = {"op": "change-requirement", "name": "Proto.Buf", **keys}
    return plan({METADATA: text.replace("\n", newline).encode()}, edit)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("proto-buf", "proto-buf>=3"),
        ("proto_buf (<3.20,>=3.9.2)", "proto_buf>=3"),
        ("proto-buf (>=1.8.*)", "proto-buf>=3"),
        ("Proto-Buf[a, b] < 2 ; extra == 'x'", "Proto-Buf[a, b]>=3 ; extra == 'x'"),
        ("proto-buf>1,\n <2;\n extra == 'x'", "proto-buf>=3;\n extra == 'x'"),
        ("proto-buf @ file:///a;b ; extra == 'x'", "proto-buf>=3; extra == 'x'"),
    ],
)
def test_changes_or_removes_only_that_requirement(before, after, newline):
    changed = change(before, specifier=">=3", newline=newline).text(METADATA)
    assert changed == f"{HEAD}Requires-Dist: {after}\n{TAIL}".replace("\n", newline)
    removed = change(before, remove=True, newline=newline).text(METADATA)
    assert removed == (HEAD + TAIL).replace("\n", newline)


@pytest.mark.parametrize("anything", ["*", ""])
def test_any_version(anything):
    assert "Dist: proto-buf\n" in change("proto-buf<2", specifier=anything).text(METADATA)


def test_each_line_is_a_place():
    lines = "proto-buf<2; os_name == 'nt'", "proto-buf (<5, >=3); os_name != 'nt'"
    assert "count = 2" in change(*lines, specifier=">=3,<5").message
    assert "proto-buf>=3,<5; os" in change(*lines, specifier=">=3,<5", count=2).text(METADATA)
    assert change(lines[1], specifier=">=3,<5").state == "fixed"


def test_an_absent_requirement_is_drift_even_for_a_removal():
    planned = change("protobuf<2", remove=True)
    assert planned.state == "drifted"
    assert "Requires-Dist: protobuf<2" in planned.message
