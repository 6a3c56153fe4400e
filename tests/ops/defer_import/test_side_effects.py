"""A deferred import that changes another module stops as a doubt, and its look-alikes get none."""

import pytest

from support.planning import plan
from support.programs import defer, deferral

SHARED = """
import functools, logging, flask
TABLE, ITEMS, _CACHE, MODE, _ready = {}, [], {}, "slow", None
app, log = flask.Flask("a"), logging.getLogger("a")

def register(name):
    def decorator(function):
        if name in TABLE:
            raise KeyError(name)
        TABLE[name] = function
        return function
    return decorator
def plugin(function):
    ITEMS.append(function)
    return function
def remember(name, function):
    if name not in TABLE:
        TABLE[name] = function
    return function
def choose(mode):
    global MODE
    MODE = mode
def fill(table): table["a"] = 1
def cached(name):
    if name not in _CACHE:
        _CACHE[name] = name.upper()
    return _CACHE[name]
def logger(name):
    global _ready
    if _ready is None:
        _ready = logging.StreamHandler()
    return logging.getLogger(name)
def wrapped(function):
    @functools.wraps(function)
    def wrapper(): ITEMS.append(1)
    wrapper.calls = []
    function.__doc__ = "Wrapped."
    return wrapper
@functools.singledispatch
def show(value): pass

class Registry:
    def __init__(self): self.entries = {}
    def note(self, key):
        def decorator(value): self.entries[key] = value
        return decorator
READERS = Registry()
class Format:
    __known = Registry()
    @staticmethod
    def named(key): return Format.__known.note(key)
class Hooked:
    known = []
    def __init_subclass__(cls): cls.known.append(cls)
class Meta(type):
    def __new__(mcs, name, bases, body):
        made = super().__new__(mcs, name, bases, body)
        TABLE[name] = made
        return made
class Made(metaclass=Meta): pass
class Option:
    every = {}
    def __init__(self, name): type(self).every[name] = self
class Listed: pass
def kinds(): return Listed.__subclasses__()
class Plain:
    parts = None
    def __init__(self):
        self.parts = []
        self.parts.append(1)
    def __init_subclass__(cls): cls.label = cls.__name__
"""
HEAD = "import os, sys\nfrom pkg import shared\nfrom .shared import *\n"
CHANGES = [
    "@register('a')\ndef f(): pass",
    "@shared.plugin\nclass A: pass",
    "f = remember('a', lambda: 1)",
    "TABLE['a'] = 1",
    "shared.TABLE.update(a=1)",
    "shared.ITEMS += [1]",
    "del TABLE['a']",
    "TABLE.setdefault('a', []).append(1)",
    "table = TABLE\nfor name in 'ab': table[name] = 1",
    "[ITEMS.append(name) for name in 'ab']",
    "shared.MODE = 'fast'",
    "choose('fast')",
    "fill(TABLE)",
    "def setup(): choose('fast')\nif sys.argv: setup()",
    "Plain.extra = 1",
    "setattr(Plain, 'extra', 1)",
    "@READERS.note('a')\ndef f(): pass",
    "@Format.named('a')\nclass A(Format): pass",
    "class A(Hooked): pass",
    "class A(Made): pass",
    "class A(Listed): pass",
    "class A:\n    @plugin\n    def m(self): pass",
    "FAST = Option('fast')",
    "@app.route('/')\ndef f(): pass",
    "@show.register(int)\ndef f(value): pass",
    "os.environ['A'] = '1'",
    "os.environ.setdefault('A', '1')",
    "sys.path.insert(0, 'vendor')",
    "sys.modules['old'] = shared",
    "import builtins\nbuiltins._ = str",
    "import json\njson.JSONEncoder.default = repr",
    "import codecs\ncodecs.register(print)",
    "import mimetypes\nmimetypes.add_type('a/b', '.b')",
    "import logging\nlogging.basicConfig()",
    "import logging\nlogging.getLogger().setLevel(10)",
    "from gevent import monkey\nmonkey.patch_all()",
    "import dotenv\ndotenv.read_it()",
    "import audit\naudit.log(TABLE)",
]
HARMLESS = [
    "",
    "OWN = {}\nOWN['a'] = 1\nOWN.update(TABLE)",
    "OWN = {}\nfill(OWN)",
    "OWN = dict(TABLE)\nOWN['a'] = TABLE.get('a')",
    "OWN = Registry()\n@OWN.note('a')\ndef f(): pass",
    "OWN = []\ndef keep(f): OWN.append(f)\n@keep\ndef f(): pass",
    "def later(): TABLE['a'] = 1",
    "class A:\n    def __init__(self): choose('fast')",
    "if __name__ == '__main__': choose('fast')",
    "A = cached('a')",
    "own = logger(__name__)\nown.setLevel(10)",
    "log.info('Loaded.')",
    "from loguru import logger as other\nother.info(f'Loaded {MODE}.')",
    "import logging, warnings\nlogging.root.error('a')\nwarnings.warn('a')\nprint('a')",
    "own = logger('a').getChild('b')\nown.debug('a')",
    "import logging\nlogging.getLogger(__name__).addHandler(logging.NullHandler())",
    "@wrapped\ndef f(): pass",
    "class A(Plain): pass\nA.extra = Plain()\nPlain().parts.append(1)",
    "import collections.abc\nclass A: pass\ncollections.abc.Sequence.register(A)",
    "import functools\n@functools.singledispatch\ndef f(a): pass\n@f.register(int)\ndef g(a): pass",
    "import numpy, time\nA = numpy.append([], 1)\nB = os.environ.get('B')\ntime.sleep(0)",
    "import warnings\nwith warnings.catch_warnings():\n    warnings.simplefilter('ignore')",
    "sys.modules[__name__] = object()",
    "from ._native import *\nscalar.__module__ = Plain.__module__ = 'pkg'",
    "import dataclasses\n@dataclasses.dataclass\nclass A:\n    a: int = 1",
]
USER = "from pkg import shared\nimport pkg.extra\ndef f(): return pkg.extra"


def doubts(files, module="pkg.extra"):
    files = {"pkg/__init__.py": "", "pkg/shared.py": SHARED, "pkg/m.py": USER} | files
    planned = defer(files, files="pkg/m.py", module=module)
    assert planned.state == "pending", planned.message
    return planned.doubts


@pytest.mark.parametrize("code", CHANGES)
def test_a_change_outside_the_module_is_named(code):
    (doubt,) = doubts({"pkg/extra.py": HEAD + code})
    assert (doubt.code, doubt.path, doubt.line) == ("import-has-side-effect", "pkg/m.py", 2)
    assert "(pkg/extra.py:" in doubt.message


@pytest.mark.parametrize("code", HARMLESS)
def test_no_doubt_for_what_stays_in_the_module(code):
    assert not doubts({"pkg/extra.py": HEAD + code})


PLUGIN = {"pkg/extra/csv.py": "from ..shared import TABLE\nTABLE['csv'] = 1"}


@pytest.mark.parametrize(
    "loader",
    [
        "from . import csv",
        "try:\n    from .csv import *\nexcept ImportError: pass",
        "def load():\n    import pkg.extra.csv\nload()",
        "import importlib\nimportlib.import_module('.csv', __name__)",
        "import importlib\nfor name in names(): importlib.import_module(f'.{name}', __name__)",
        "for name in names(): __import__('pkg.extra.' + name)",
    ],
)
def test_what_the_module_loads_counts_too(loader):
    (doubt,) = doubts(PLUGIN | {"pkg/extra/__init__.py": loader})
    assert "`pkg.shared.TABLE` (pkg/extra/csv.py:2)" in doubt.message


@pytest.mark.parametrize(
    "files",
    [
        PLUGIN | {"pkg/extra/__init__.py": "def load():\n    from . import csv"},
        PLUGIN | {"pkg/extra/__init__.py": "if TYPE_CHECKING:\n    from . import csv"},
        {
            "pkg/extra/__init__.py": "from . import csv",
            "pkg/extra/table.py": "OWN = {}",
            "pkg/extra/csv.py": "from .table import OWN\nOWN['csv'] = 1",
        },
        {"pkg/extra.py": HEAD + CHANGES[0], "pkg/__init__.py": "from . import (\n  extra,\n)"},
        {"pkg/extra.py": "import pkg.shared", "pkg/shared.py": "import sys\nsys.path.append('a')"},
    ],
)
def test_no_doubt_if_the_change_is_not_made_or_is_made_anyway(files):
    assert not doubts(files)


def test_a_registry_inside_the_module_that_stays_loaded():
    files = {
        "pkg/m.py": "from pkg.extra import OWN\nfrom pkg.extra import csv\ndef f(): OWN, csv",
        "pkg/extra/__init__.py": "OWN = {}",
        "pkg/extra/csv.py": "from . import OWN\nOWN['csv'] = 1",
    }
    assert doubts(files, "pkg.extra.csv")


def test_the_doubt_goes_by_what_the_whole_patch_leaves():
    files = {"pkg/shared.py": SHARED, "pkg/extra.py": HEAD + CHANGES[0], "pkg/m.py": USER}
    files["pkg/__init__.py"] = "from . import extra\ndef f(): extra"
    one = deferral(files="pkg/m.py", module="pkg.extra")
    other = deferral(files="pkg/__init__.py", module="pkg.extra", keep_attributes=True)
    assert len(plan(files, one, other).doubts) == 2


def test_removing_is_no_remedy_for_an_import_that_is_there_for_its_effect():
    files = {"pkg/shared.py": SHARED, "pkg/extra.py": HEAD + CHANGES[0]}
    planned = defer(files | {"mod.py": "from pkg.extra import f"}, module="pkg.extra")
    assert [(problem.code, problem.remedy) for problem in planned.problems] == [
        ("unused-import", {})
    ]


OF_ANOTHER_DISTRIBUTION = [
    ("from dep.table import TABLE\nTABLE['a'] = 1", True),
    ("from pkg.shared import register\n@register('a')\ndef f(): pass", True),
    ("import codecs\ncodecs.register(print)", True),
    ("import os\nos.environ['PKG_MODE'] = '1'", True),
    ("import os\nos.environ['ITS_OWN'] = '1'", False),
    ("import atexit, warnings\natexit.register(print)\nwarnings.simplefilter('ignore')", False),
    ("from dep.unused import TABLE\nTABLE['a'] = 1", False),
]


@pytest.mark.parametrize(("code", "stops"), OF_ANOTHER_DISTRIBUTION)
def test_another_distributions_module_is_read_too(env, code, stops):
    tables = dict.fromkeys(["dep/table.py", "dep/unused.py"], "TABLE = {}")
    env.add("dep", "1.0", tables | {"dep/__init__.py": "", "dep/extra.py": code})
    user = "from dep import extra, table\ndef f(): return extra, table, 'PKG_MODE'"
    env.add("pkg", "1.0", {"pkg/__init__.py": "", "pkg/shared.py": SHARED, "pkg/m.py": user})
    env.patch("defer", deferral(files="pkg/m.py", module="dep.extra"))
    assert (
        "importing `dep.extra` changes" in env.patches("apply").expect(int(stops)).text
    ) == stops


@pytest.mark.parametrize(("extra", "stops"), [({}, False), ({"absent.pyc": ""}, True)])
def test_a_call_of_an_optional_package_counts_only_if_that_is_installed(env, extra, stops):
    code = "try: import absent\nexcept ImportError: absent = None\nif absent: absent.set_up()"
    env.add("dep", "1.0", extra)
    env.add("pkg", "1.0", {"pkg/shared.py": "", "pkg/m.py": USER, "pkg/extra.py": code})
    env.patch("defer", deferral(files="pkg/m.py", module="pkg.extra"))
    assert ("changes `absent.set_up`" in env.patches("apply").expect(int(stops)).text) == stops


def test_a_later_plan_sees_that_a_helper_in_another_file_has_changed():
    files = {"pkg/extra.py": "from pkg.helper import go\ngo()"}
    assert not doubts(files | {"pkg/helper.py": "def go(): pass"})
    assert doubts(files | {"pkg/helper.py": "import os\ndef go(): os.environ['A'] = '1'"})


@pytest.mark.parametrize(("python", "stops"), [((3, 99), True), ((3, 8), False)])
def test_a_module_that_only_the_target_may_parse_may_change_anything(python, stops):
    files = {"mod.py": "import dep\ndef f(): dep", "dep.py": "import new", "new.py": "later syntax"}
    found = plan(files, deferral(), python=python).doubts
    assert [doubt.acceptance for doubt in found] == ["import-has-side-effect dep:unknown"] * stops


def test_a_file_that_cannot_be_parsed_takes_no_names_by_a_product():
    other = "later syntax\nfrom mod import f\nf.x = 2 * 3\n"
    files = {"mod.py": "from dep import x\ndef f(): x", "o.py": other}
    assert "star-import" not in defer(files).codes
    assert "star-import" in defer(files | {"o.py": other + "from mod import *"}).codes
