"""`defer-import` on names that a file imports only for others."""

import pytest

from support.planning import plan
from support.programs import defer, deferral, output

INIT = "pkg/__init__.py"
PARTS = {
    "pkg/a.py": "from . import inner\nx = 1",
    "pkg/b.py": "y = 2",
    "pkg/inner.py": "z = 3",
    "pkg/never.py": "raise SystemExit(1)",
}
STAR = "from pkg import *; print([name for name in dir() if name[0] != '_'])"


def cut(files, keep=True):
    return defer(PARTS | files, files=INIT, module=".a", keep_attributes=keep)


@pytest.mark.parametrize(
    "files",
    [
        {INIT: "from .a import x\n__all__ = ['x']"},
        {INIT: "from .a import x as x"},
        {INIT: "from .a import x", "pkg/o.py": "from pkg import x"},
        {INIT: "from .a import x", "pkg/o.py": "import pkg\ndef f(): return pkg.x"},
    ],
)
def test_a_reexport_is_imported_when_it_is_read(files):
    assert "keep-attributes = true" in cut(files, keep=False).message
    after = cut(files).files
    code = "import pkg; print('pkg.a' in sys.modules); from pkg import x; print(x)"
    assert output(after, code).split() == ["False", "1"]
    assert output(after, STAR) == output(PARTS | files, STAR)


def test_submodules_that_came_along_stay_attributes_and_no_others():
    after = cut({INIT: "from .a import x as x"}).files
    code = "import pkg; print(pkg.inner.z, 'pkg.a' in sys.modules, hasattr(pkg, 'never'))"
    assert output(after, code) == "3 False False"


def test_a_star_gets_the_names_of_every_edit():
    files = PARTS | {INIT: "from .a import x as x\nfrom .b import y as y\nown = 1"}
    edits = [deferral(files=INIT, module=one, keep_attributes=True) for one in (".a", ".b")]
    planned = plan(files, *edits)
    assert planned.state == "pending", planned.message
    assert output(planned.files, STAR) == output(files, STAR)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({INIT: "from .a import x"}, "no use"),
        ({INIT: "from .a import x\n__all__ = names()"}, "no use"),
        ({INIT: "from . import a", "pkg/o.py": "from pkg import a"}, "no use"),
        ({INIT: "from .a import x as x", "pkg/o.py": "from . import *"}, "no `__all__`"),
        ({INIT: "from .a import x as x\ndef __dir__(): return []"}, "first add an `__all__`"),
        ({INIT: "from .a import x as x\ndef inner(): pass"}, "overwritten by the submodule"),
        ({INIT: "from .a import x as x\ndef f(): inner.z"}, "only as a side effect"),
        ({INIT: "from .a import __all__ as __all__"}, "Python itself"),
        ({INIT: "from .a import __doc__\ndef f(): return __doc__"}, "Python itself"),
    ],
)
def test_refused(files, words):
    planned = cut(files)
    assert planned.state == "refused"
    assert words in planned.message


def test_a_star_may_bind_a_name_that_its_module_has_deferred():
    files = {
        "mod.py": "from dep import x\nfrom lazy import *\ndef f(): return x",
        "lazy.py": "from other import x\n__all__ = ['x']",
    }
    first = deferral(files="lazy.py", module="other", keep_attributes=True)
    assert "may be rebound" in plan(files, first, deferral()).message
