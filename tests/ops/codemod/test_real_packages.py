"""A codemod, a regex and a deletion mend a real release together."""

import pytest

from support.environments import write_files

CODEMOD = """
import libcst as cst

ABCS = {"Mapping", "MutableMapping", "Sequence"}

class MovedAbcs(cst.CSTTransformer):
    def leave_ImportFrom(self, original, node):
        if node.module and node.module.deep_equals(cst.Name("collections")):
            if {alias.name.value for alias in node.names} <= ABCS:
                return node.with_changes(module=cst.parse_expression("collections.abc"))
        return node
"""
USE = "from attrdict import AttrDict; print(AttrDict(a={'b': [1]}).a.b)"


@pytest.mark.slow
def test_attrdict_runs_on_a_new_python(env):
    env.install("attrdict==2.0.1", "six==1.16.0")
    before = env.snapshot()
    assert "cannot import name 'Mapping'" in env.run(USE).err
    write_files(env.root, {"patches/abcs.py": CODEMOD})
    env.patch(
        "attrdict",
        {"op": "delete-file", "files": "attrdict/default.py"},
        {
            "op": "replace-text",
            "files": "attrdict/__init__.py",
            "regex": True,
            "find": r"^from .* import AttrDefault\n|, 'AttrDefault'",
            "with": "",
            "count": 2,
        },
        {"op": "codemod", "files": "attrdict", "source": "abcs.py", "count": 3},
        package="attrdict",
    )
    assert "warning" not in env.patches("apply").expect(0).text
    assert env.run(USE).out == "(1,)\n"
    env.patches("verify").expect(0)
    env.patches("revert").expect(0)
    assert env.snapshot() == before
