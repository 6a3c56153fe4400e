"""The import ops on Python 3.15's `lazy`. tests/builds runs this file under that Python."""

import sys

import pytest

from support.planning import plan
from support.programs import output
from support.rewrites import edit, rewritten

pytestmark = pytest.mark.skipif(sys.version_info < (3, 15), reason="needs Python 3.15")


@pytest.mark.parametrize(
    ("before", "code", "after"),
    [
        ("import os", "import os\nlazy import csv", "import os\nlazy import csv"),
        ("lazy import csv", "import csv", "lazy import csv\nimport csv"),
    ],
)
def test_add_import_adds_what_it_is_given(before, code, after):
    assert rewritten(f"{before}\n", edit("add-import", code=code)) == f"{after}\n"


@pytest.mark.parametrize(
    ("before", "new", "after"),
    [
        ("import dep", "lazy import dep", "lazy import dep"),
        ("lazy import dep", "import dep", "import dep"),
        ("lazy import dep, os", "import csv as dep", "lazy import os\nlazy import csv as dep"),
        ("lazy from dep import X", "from new import X", "lazy from new import X"),
        ("lazy from dep import X", "from new import *", "from new import *"),
        ("lazy from dep import X", "X = 1", "X = 1"),
    ],
)
def test_replace_import_keeps_the_keyword_unless_that_is_the_edit(before, new, after):
    change = edit("replace-import", module="dep", with_=new)
    assert rewritten(f"{before}\n", change) == f"{after}\n"


@pytest.mark.parametrize("start", ["lazy ", "__lazy_modules__ = ['gone', 'csv']\n"])
def test_guard_import_warns_that_the_import_now_runs(start):
    planned = plan(f"{start}import gone, csv\n", edit("guard-import", module="gone"))
    assert [doubt.code for doubt in planned.doubts] == ["no-longer-lazy"]
    probe = "import mod; print(mod.gone, 'csv' in sys.modules)"
    assert output(planned.files, probe) == "None False"
