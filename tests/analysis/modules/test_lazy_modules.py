"""Which imports are lazy. Python 3.15 itself confirms each row."""

import pytest

from hatch_patches.analysis.modules.imports import all_imports
from hatch_patches.syntax.source import Source
from support.environments import python
from support.programs import output

LISTED = "__lazy_modules__ = ['pkg.dep']\n"
LAZY = [
    LISTED + "import pkg.dep",
    LISTED + "from pkg.dep import X",
    LISTED + "from .dep import X",
    LISTED + "if True:\n    import pkg.dep",
    LISTED + "with memoryview(b''):\n    import pkg.dep",
    LISTED + "match 1:\n    case 1:\n        import pkg.dep",
    LISTED + "try: pass\nexcept OSError: pass\nelse:\n    import pkg.dep",
    LISTED + "try: pass\nfinally:\n    import pkg.dep",
    LISTED + "__lazy_modules__ = __lazy_modules__ + ['json']\nimport pkg.dep",
    "__lazy_modules__: set[str] = {f'{__spec__.parent}.dep'}\nimport pkg.dep",
    "__lazy_modules__ = frozenset([__package__ + '.dep'])\nimport pkg.dep",
    "__lazy_modules__ = []\n__lazy_modules__ += ['pkg.dep']\nimport pkg.dep",
    "__lazy_modules__ = []\n__lazy_modules__.append('pkg.dep')\nimport pkg.dep",
]
EAGER = [
    "import pkg.dep\n" + LISTED,
    LISTED + "from pkg import dep",
    LISTED + "from pkg.dep import *",
    LISTED + "class C:\n    import pkg.dep",
    LISTED + "try:\n    import pkg.dep\nfinally: pass",
    LISTED + "try: 1 / 0\nexcept Exception:\n    import pkg.dep",
    LISTED + "try: pass\nexcept OSError: pass\nelse:\n    import pkg.dep\nfinally: pass",
    LISTED + "__lazy_modules__ = ()\nimport pkg.dep",
    LISTED + "del __lazy_modules__\nimport pkg.dep",
    "__lazy_modules__ = ['pkg', '.dep']\nfrom .dep import X",
    "'Has no __lazy_modules__.'\nimport pkg.dep",
]


def last_import(code):
    source = Source("pkg/mod.py", code.encode())
    return source, all_imports(source)[-1]


@pytest.mark.parametrize("code", LAZY + EAGER)
def test_it_agrees_with_python(code):
    source, imported = last_import(code)
    files = {"pkg/__init__.py": "", "pkg/dep.py": "X = 1", "pkg/mod.py": code.encode()}
    waits = output(files, "import pkg.mod; print('pkg.dep' not in sys.modules)", python("3.15"))
    assert waits == str(code in LAZY)
    assert imported.is_lazy(source, (3, 15)) == (code in LAZY)
    assert imported.may_be_lazy(source, (3, 15)) == (code in LAZY)
    assert not imported.may_be_lazy(source, (3, 14))


@pytest.mark.parametrize(
    "code", ["__lazy_modules__ = Everything()\n", LISTED + "__lazy_modules__.remove(name)\n"]
)
def test_a_computed_list_leaves_it_open(code):
    source, imported = last_import(code + "import pkg.dep")
    assert imported.may_be_lazy(source, (3, 15))
    assert not imported.is_lazy(source, (3, 15))
