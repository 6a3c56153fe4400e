"""The remedies for what is not a moved name."""

import pytest

from support.environments import Env
from support.fixing import declined, fix, mended
from support.in_process import run_in_process

pytestmark = pytest.mark.slow(offline=True)


def test_a_name_that_is_never_imported(env):
    files = {
        "app/__init__.py": "def f():\n    return os.sep, Path('a').name, unicode(1)\n",
        "app/other.py": "from pathlib import Path\ndef g():\n    return os.sep\n",
    }
    env.add("app", "1.0", files)
    mended(env, "import app; assert app.f() == ('/', 'a', '1')", "import app.other as o; o.g()")


def test_a_name_that_no_file_imports(env):
    files = {
        "app/__init__.py": "def f():\n    return datetime.now(), OrderedDict(), next_id()\n",
        "app/ids.py": "def next_id(): ...\n",
    }
    env.add("app", "1.0", files)
    mended(env, "import app; app.f()")


def test_a_variable_that_only_shares_a_modules_name_is_not_imported(env):
    env.add("app", "1.0", {"app.py": "code.strip()\n"})
    declined(env, "no-remedy")


def test_a_submodule_that_is_never_imported(env):
    env.add("app", "1.0", {"app.py": "import xml\nxml.dom.Node\n"})
    (patch,) = mended(env)
    assert patch["edit"] == [{"op": "add-import", "files": "app.py", "code": "import xml.dom"}]


def test_annotations_are_postponed_and_other_types_respelled(tmp_path):
    env = run_in_process(Env(tmp_path, "3.8"))
    files = {
        "app/__init__.py": "def f(a: list[int]) -> int | None: ...\nFLAGS = 1 | 2\n",
        "app/more.py": "Row = dict[str, int | None]\nf = lambda x: isinstance(x, int | None)\n",
        "app/jobs.py": "import queue\ndef take(jobs: queue.Queue[int]): ...\n",
    }
    env.add("app", "1.0", files)
    probe = """
    from typing import Dict, Optional
    from app import FLAGS, jobs, more
    assert FLAGS == 3 and more.Row == Dict[str, Optional[int]] and more.f(None)
    """
    (patch,) = mended(env, probe=probe)
    assert patch["environment"] == "python_version <= '3.9'"


def test_annotations_that_are_read_are_not_postponed(tmp_path):
    env = run_in_process(Env(tmp_path, "3.8"))
    source = "from typing import get_type_hints\ndef f(a: list[int] | None): ...\n"
    env.add("app", "1.0", {"app.py": source})
    mended(env, probe="import app; assert app.get_type_hints(app.f)")


@pytest.mark.parametrize(
    "files",
    [
        {
            "app/__init__.py": "from app.b import g\ndef f():\n    return 1\n",
            "app/b.py": "from app import f\ndef g():\n    return f()\n",
        },
        {
            "app/__init__.py": "from app.b import g\nfrom app.c import f\n",
            "app/b.py": "from app import f\nONE = f()\ndef g():\n    return ONE\n",
            "app/c.py": "def f():\n    return 1\n",
        },
    ],
    ids=["deferred", "taken-from-its-home"],
)
def test_a_cycle(env, files):
    env.add("app", "1.0", files)
    mended(env, probe="import app; assert app.g() == 1")


def test_a_name_that_a_half_loaded_module_never_gets_is_no_cycle(env):
    files = {"app/__init__.py": "import app.b\n", "app/b.py": "from app import f\nX = f()\n"}
    env.add("app", "1.0", files)
    declined(env, "no-remedy")


def test_a_thread_race(env):
    env.add("slow", "1.0", {"slow.py": "import time\ntime.sleep(0.3)\nREADY = 1\n"})
    source = """
    import sys, threading, time
    def preload():
        import slow
    threading.Thread(target=preload).start()
    while "slow" not in sys.modules:
        time.sleep(0.001)
    sys.modules["slow"].READY
    """
    env.add("app", "1.0", {"app.py": source})
    (patch,) = mended(env)
    assert patch["edit"][0]["op"] == "early-import"
    assert patch["check"][1] == {"import": "app", "loaded-before-threads": "slow"}


def test_a_lost_method_but_not_its_namesake_in_a_module(env):
    env.add("other", "1.0", {"other.py": "def isAlive():\n    return 'mine'\n"})
    source = """
    import other, threading
    def f(thread):
        return thread.isAlive(), other.isAlive()
    def g():
        return threading.current_thread().isAlive()
    """
    env.add("app", "1.0", {"app.py": source})
    probe = "import app, threading; assert app.f(threading.Thread()) == (False, 'mine')"
    mended(env, "import app; app.g()", probe)


def test_a_keyword_that_the_provider_says_is_renamed(env):
    library = """
    def fetch(timeout=0, **rest):
        if "wait" in rest:
            raise TypeError("'wait' has been renamed to 'timeout'")
        return timeout
    """
    env.add("lib", "2.0", {"lib.py": library})
    source = "import lib\nlib.fetch(wait=1)\ndef f():\n    return lib.fetch(wait=2), dict(wait=3)\n"
    env.add("app", "1.0", {"app.py": source})
    (patch,) = mended(env, probe="import app; assert app.f() == (2, {'wait': 3})")
    assert patch["when"] == "lib"


def test_a_keyword_that_is_only_spelled_alike_is_declined(tmp_path):
    env = run_in_process(Env(tmp_path, "3.13"))
    env.add("lib", "2.0", {"lib.py": "def fetch(timeouts=0): ...\n"})
    env.add("app", "1.0", {"app.py": "import lib\nlib.fetch(timeout=1)\n"})
    declined(env, "no-remedy")


def test_a_keyword_from_the_table_is_dropped_from_its_kin_too(env):
    source = "import asyncio\nasyncio.Lock(loop=None)\nf = lambda: asyncio.Event(loop=None)\n"
    env.add("app", "1.0", {"app.py": source})
    mended(env, probe="import app; app.f()")


def test_a_keyword_that_is_in_the_signature_only_to_be_refused(tmp_path):
    env = run_in_process(Env(tmp_path, "3.10"))
    source = """
    import asyncio
    class Own(asyncio.Event):
        def __init__(self, loop):
            self.given = loop
    asyncio.Lock(loop=None)
    def f():
        return asyncio.Event(loop=None), Own(loop=1).given
    """
    env.add("app", "1.0", {"app.py": source})
    mended(env, probe="import app; assert app.f()[1] == 1")


def test_a_keyword_is_mended_for_subclasses_that_pass_it_on(env):
    source = """
    import asyncio
    class Plain(asyncio.Event):
        def __init__(self, **options):
            super().__init__(**options)
    class Own(asyncio.Event):
        def __init__(self, loop):
            self.given = loop
    def f():
        return Plain(loop=None)
    def g():
        return asyncio.Lock(loop=None), Own(loop=1).given
    """
    env.add("app", "1.0", {"app.py": source})
    mended(env, "import app; app.f()", "import app; assert app.g()[1] == 1")


def test_an_import_hook_that_python_no_longer_calls(tmp_path):
    env = run_in_process(Env(tmp_path, "3.13"))
    hook = """
    import json, sys
    __path__ = []
    class Importer:
        def find_module(self, name, path=None):
            return self if name == "hook.moves" else None
        def load_module(self, name):
            return sys.modules.setdefault(name, json)
    sys.meta_path.append(Importer())
    """
    env.add("hook", "1.0", {"hook.py": hook})
    env.add("app", "1.0", {"app.py": "from hook.moves import loads\n"})
    (patch,) = mended(env)
    assert patch["package"] == "hook"


def test_the_last_resort_says_which_functions_still_fail(env):
    env.add("lib", "2.0", {"lib.py": "kept = 1\n"})
    source = """
    from lib import gone, kept
    class Pool:
        def start(self):
            return gone()
    def fine():
        return kept
    """
    env.add("app", "1.0", {"app.py": source})
    assert fix(env, "import app", exit_code=0)["still_failing"] == ["app.Pool.start"]
    env.patches("apply").expect(0)
    env.run("import app; assert app.fine() == 1").expect(0)


def test_a_stand_in_is_defined_in_each_file_apart_from_its_own_names(tmp_path):
    env = run_in_process(Env(tmp_path, "3.13"))
    files = {
        "app/__init__.py": "from cgi import parse_header as parse\n",
        "app/b.py": '"Text."\nimport cgi\n_parse_header = lambda x: cgi.parse_header(x)[1]\n',
    }
    env.add("app", "1.0", files)
    probe = """
    import app, app.b
    assert app.parse("a; b=c") == ("a", {"b": "c"}) and app.b._parse_header("a;b=c") == {"b": "c"}
    assert app.b.__doc__ == "Text."
    """
    mended(env, probe=probe)


def test_a_stand_in_is_not_put_where_a_builtin_means_something_else(tmp_path):
    env = run_in_process(Env(tmp_path, "3.13"))
    source = "import imp\ndef open(path): ...\nimp.find_module('json')\n"
    env.add("app", "1.0", {"app.py": source})
    assert "hides the builtin `open`" in declined(env, "no-remedy")["errors"][0]


def test_a_call_gets_its_new_form_but_not_its_namesake(tmp_path):
    env = run_in_process(Env(tmp_path, "3.13"))
    source = """
    open(__file__, "rU").close()
    def read():
        return open(__file__, "U", encoding="ascii").read(4)
    def other(open):
        return open(1, "rU")
    """
    env.add("app", "1.0", {"app.py": source})
    probe = "import app; assert app.read() and app.other(lambda *a: a) == (1, 'rU')"
    mended(env, probe=probe)


def test_a_result_that_fails_far_from_its_call(tmp_path):
    env = run_in_process(Env(tmp_path, "3.13"))
    files = {
        "app/__init__.py": "from app.found import POINTS\nassert POINTS.get('absent') is None\n",
        "app/found.py": "from importlib import metadata\nPOINTS = metadata.entry_points()\n",
    }
    env.add("app", "1.0", files)
    mended(env)


def test_a_version_comes_from_the_metadata(env):
    env.add("lib", "2.0", {"lib.py": ""})
    env.add("app", "1.0", {"app.py": "import lib\nVERSION = lib.__version__\n"})
    mended(env, probe="import app; assert app.VERSION == '2.0'")


def test_a_name_that_only_annotations_use(env):
    env.add("lib", "2.0", {"lib.py": ""})
    env.add("app", "1.0", {"app.py": "import lib\ndef f(a: lib.Gone):\n    return a\n"})
    mended(env, probe="import app; assert app.f(1) == 1")


def test_what_python_no_longer_takes(tmp_path):
    env = run_in_process(Env(tmp_path, "3.13"))
    source = """
    import asyncio, re
    from dataclasses import dataclass, field
    class Late(asyncio.TimeoutError, TimeoutError, ValueError): ...
    WORD = re.compile("a+(?i)")
    TEXT = "a(?i)".upper()
    @dataclass
    class Outer:
        @dataclass
        class Inner:
            size: int = 1
        a: Inner = Inner()
        b: Inner = field(default=Inner(2), repr=False)
        c: int = int("3")
    """
    env.add("app", "1.0", {"app.py": source})
    probe = """
    from app import *
    assert Late.__bases__ == (TimeoutError, ValueError) and WORD.match("A") and TEXT == "A(?I)"
    assert (Outer().a.size, Outer().b.size, Outer.c) == (1, 2, 3)
    """
    mended(env, probe=probe)


TWO_INTERFACES = {
    "pydantic/__init__.py": "class BaseModel: ...\n",
    "pydantic/v1/__init__.py": "class BaseModel: ...\nclass Extra: ...\n",
    "pydantic/v1/fields.py": "",
}


def test_a_former_interface_is_taken_as_a_whole(env):
    env.add("pydantic", "2.0", TWO_INTERFACES)
    files = {
        "app/__init__.py": "from pydantic import Extra\n",
        "app/b.py": "import os, pydantic.fields\nclass B(pydantic.BaseModel): ...\n",
    }
    env.add("app", "1.0", files)
    mended(env, probe="import app.b, pydantic.v1 as old; assert issubclass(app.b.B, old.BaseModel)")


def test_a_former_interface_is_not_taken_beside_a_user_of_the_new_one(env):
    env.add("pydantic", "2.0", TWO_INTERFACES)
    env.add("web", "1.0", {"web.py": ""}, requires=["pydantic"])
    env.add("app", "1.0", {"app.py": "from pydantic import Extra\nExtra()\n"}, requires=["web"])
    assert "web uses `pydantic` too" in declined(env, "no-remedy")["errors"][0]


@pytest.mark.parametrize(
    "source",
    [
        "def f():\n    from lib import gone, kept\n    return kept\nf()\n",
        "from lib import gone\ndef f(a: gone = 1):\n    return a\n",
        "try:\n    from lib import gone\nexcept ModuleNotFoundError:\n    gone = 1\n"
        "f = lambda: gone\n",
    ],
    ids=["unused", "annotation", "optional"],
)
def test_an_import_that_the_code_can_do_without(env, source):
    env.add("lib", "2.0", {"lib.py": "kept = 1\n"})
    env.add("app", "1.0", {"app.py": source})
    mended(env, probe="import app; assert app.f() == 1")


def test_an_import_that_only_another_module_uses_is_not_dropped_in_silence(env):
    env.add("lib", "2.0", {"lib.py": ""})
    files = {
        "app/__init__.py": "from lib import gone\n",
        "app/b.py": "import app\ndef f():\n    return app.gone()\n",
    }
    env.add("app", "1.0", files)
    assert "app.b.f" in fix(env, "import app", exit_code=0)["still_failing"]


def test_an_import_that_the_package_lists_as_its_own_is_not_called_unused(env):
    env.add("lib", "2.0", {"lib.py": ""})
    env.add(
        "app", "1.0", {"app.py": "if True:\n    from lib import gone as kept\n__all__ = ['kept']\n"}
    )
    declined(env, "no-remedy")


def test_a_loop_is_dropped_from_gather_only_in_a_coroutine(env):
    env.add("app", "1.0", {"app.py": "import asyncio\nasyncio.gather(loop=None)\n"})
    assert "may use another loop" in declined(env, "no-remedy")["errors"][0]


def test_an_alias_that_another_module_takes_is_not_dropped(env):
    env.add("lib", "2.0", {"lib.py": ""})
    files = {
        "app/__init__.py": "if True:\n    from lib import gone as kept\n",
        "app/b.py": "from app import kept\n",
    }
    env.add("app", "1.0", files)
    declined(env, "no-remedy")


def test_a_stand_in_must_take_each_calls_arguments(tmp_path):
    env = run_in_process(Env(tmp_path, "3.13"))
    source = (
        "import inspect\ninspect.formatargspec([])\nlambda: inspect.formatargspec([], join=1)\n"
    )
    env.add("app", "1.0", {"app.py": source})
    assert "does not fit: app.py:3" in declined(env, "no-remedy")["errors"][0]
