"""Every use of a missing name is mended, and nothing else changes."""

import pytest

from support.environments import Env
from support.fixing import fix, mended
from support.in_process import run_in_process

pytestmark = pytest.mark.slow(offline=True)


def test_every_file_and_every_spelling(env):
    files = {
        "app/__init__.py": "from collections import OrderedDict, Mapping\n",
        "app/alias.py": "import collections as c\ndef kind():\n    return c.Mapping\n",
        "app/renamed.py": "def kind():\n    from collections import Mapping as M\n    return M\n",
        "app/common.py": "import collections\n",
        "app/handed_on.py": "from .common import collections\nkind = lambda: collections.Mapping\n",
        "app/dotted.py": "from . import common\nkind = lambda: common.collections.Mapping\n",
        "app/star.py": "from .common import *\nkind = lambda: collections.Mapping\n",
        "app/sibling.py": "import collections\nkind = lambda: collections.Iterable\n",
        "app/python2.py": "from collections import Mapping\nprint 'no'\n",
    }
    env.add("app", "1.0", files)
    probe = """
    from collections import abc
    from app import OrderedDict, alias, dotted, handed_on, renamed, sibling, star
    assert {module.kind() for module in (alias, dotted, handed_on, renamed, star)} == {abc.Mapping}
    assert sibling.kind() is abc.Iterable
    """
    (patch,) = mended(env, probe=probe)
    assert patch["environment"] == "python_version >= '3.10'"


def test_guarded_uses_and_other_variables_stay(env):
    source = """
    import collections, sys
    try:
        collections.Mapping
        IS_OLD = True
    except AttributeError:
        IS_OLD = False
    try:
        from collections import Mapping
        HAS_IT = True
    except ImportError:
        HAS_IT = False
    if sys.version_info < (3, 3):
        Base = collections.Mapping  # old
    def live():
        if sys.version_info >= (3,):
            return collections.Mapping
    def other(collections):
        return collections.Mapping
    class Table(collections.Mapping): ...
    """
    env.add("app", "1.0", {"app.py": source})
    probe = """
    import app, types
    assert not app.IS_OLD and not app.HAS_IT and issubclass(app.Table, app.live())
    assert app.other(types.SimpleNamespace(Mapping=1)) == 1
    """
    mended(env, probe=probe)
    assert "Base = collections.Mapping  # old" in (env.site / "app.py").read_text()


def test_a_shadowed_builtin_or_module_is_reached_another_way(env):
    message = "`lib.int` was a deprecated alias for the builtin `int`."
    library = f"def __getattr__(name):\n    raise AttributeError({message!r} * (name == 'int'))\n"
    env.add("lib", "2.0", {"lib.py": library})
    source = "import lib, time\ndef f(int):\n    return lib.int(int), time.clock()\n"
    env.add("app", "1.0", {"app.py": source})
    mended(env, "import app; assert app.f('3')[0] == 3")


def test_a_module_that_is_gone_gives_way_to_its_members(tmp_path):
    env = run_in_process(Env(tmp_path, "3.13"))
    env.add(
        "app", "1.0", {"app.py": "import os, pipes\ndef f(shlex):\n    return pipes.quote(shlex)\n"}
    )
    mended(env, probe="import app; assert app.f('a b') == \"'a b'\" and app.os")


def test_a_stand_ins_result_has_the_old_shape(tmp_path):
    env = run_in_process(Env(tmp_path, "3.13"))
    source = """
    from inspect import getargspec
    def facts(function):
        args, _, keywords, _ = getargspec(function)
        spec = getargspec(function)
        return args, keywords, spec.keywords, spec[0], len(spec)
    """
    env.add("app", "1.0", {"app.py": source})
    facts = ["a"], "k", "k", ["a"], 4
    mended(env, probe=f"import app; assert app.facts(lambda a, **k: 0) == {facts}")


def test_another_missing_name_with_no_remedy_gets_a_warning(env):
    env.add("lib", "2.0", {"lib/__init__.py": "", "lib/new.py": "def do_it(): ...\n"})
    env.add("app", "1.0", {"app.py": "import lib\nlib.do_it()\ndef f():\n    lib.gone()\n"})
    report = fix(env, "import app", exit_code=0)
    assert report["still_failing"] == ["app.f"]
    (warning,) = report["warnings"]
    assert warning.startswith("app.py:4: lib 2.0 has no `lib.gone`")


def test_an_import_for_another_python_leaves_no_doubt(env):
    compat = """
    import sys
    if sys.version_info < (3,):
        import backport as containers
    else:
        import collections as containers
    """
    source = "from .compat import containers\ncontainers.Mapping\nf = lambda: containers.Mapping\n"
    env.add("app", "1.0", {"app/__init__.py": source, "app/compat.py": compat})
    mended(env, probe="import app; app.f()")


def test_a_files_edits_keep_their_order_when_another_file_shares_one(tmp_path):
    env = run_in_process(Env(tmp_path, "3.13"))
    files = {
        "app/__init__.py": "import inspect\ninspect.getargspec(lambda: 0).args\n",
        "app/b.py": "import inspect\na, b, c, d = inspect.getargspec(lambda: 0)\n",
    }
    env.add("app", "1.0", files)
    mended(env, probe="import app.b")


def test_a_guard_that_is_about_something_else_spares_no_use(env):
    source = """
    import collections
    collections.Mapping
    def in_try(x):
        try:
            return isinstance(x, collections.Mapping)
        except Exception:
            return False
    def in_handler(x):
        try:
            return x.kind
        except AttributeError:
            return isinstance(x, collections.Mapping)
    def after_a_test(x, version=2):
        if version > 1:
            return hasattr(x, "keys") and isinstance(x, collections.Mapping)
    """
    env.add("app", "1.0", {"app.py": source})
    mended(
        env, probe="from app import *; assert in_try({}) and in_handler({}) and after_a_test({})"
    )


def test_a_name_in_a_string(env):
    env.add("lib", "2.0", {"lib/__init__.py": "", "lib/_tools.py": "def do_it(): ...\n"})
    source = """
    import collections, importlib
    from lib.tools import do_it
    collections.Mapping
    def f():
        return importlib.import_module("lib.tools"), getattr(collections, "Mapping")
    OPTIONAL = getattr(collections, "Mapping", None)
    """
    env.add("app", "1.0", {"app.py": source})
    mended(env, probe="import app; app.f(); assert app.OPTIONAL is None")


def test_a_name_that_a_compatibility_module_supplies_is_not_reported(env):
    source = "from collections import Mapping\nfrom .compat import imap\nimap(id, '')\n"
    compat = "try:\n    from itertools import imap\nexcept ImportError:\n    imap = map\n"
    env.add("app", "1.0", {"app/__init__.py": source, "app/compat.py": compat})
    (patch,) = mended(env)
    assert len(patch["edit"]) == 1


def test_a_name_that_is_handed_on_is_mended_only_where_it_is_imported(env):
    files = {
        "app/__init__.py": "from . import compat\nf = lambda: compat.clock()\n",
        "app/compat.py": "from time import clock\n",
    }
    env.add("app", "1.0", files)
    (patch,) = mended(env, probe="import app; app.f()")
    assert [edit["files"] for edit in patch["edit"]] == ["app/compat.py"]


def test_a_stand_in_is_defined_under_the_names_alias(tmp_path):
    env = run_in_process(Env(tmp_path, "3.13"))
    files = {
        "app/__init__.py": "from inspect import getargspec as spec_of\n",
        "app/b.py": "from app import spec_of\nf = lambda: spec_of(lambda **k: 0).keywords\n",
    }
    env.add("app", "1.0", files)
    mended(env, probe="import app.b; assert app.b.f() == 'k'")


def test_a_monkey_patch_that_sets_the_new_name_too(env):
    source = "import time\nold = time.clock\ntime.clock = time.process_time = lambda: old() * 0\n"
    env.add("app", "1.0", {"app.py": source})
    mended(env, probe="import app, time; assert time.process_time() == 0")
