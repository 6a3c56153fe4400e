import os
import signal
import subprocess

import pytest

from hatch_patches.patchfiles.document import read_document
from support.environments import PATCHES, Env, write_files

pytestmark = pytest.mark.slow(offline=True)

ASK = "from {lib} import thing\n"
LAZY = """
NAMES = {names}
def __getattr__(name):
    if name in NAMES:
        return 1
    raise AttributeError(name)
"""

# Each case is the files of a provider package, and perhaps of its user: by default `mod.py`,
# which holds ASK. A name that starts with / is the user's.
THERE = {
    "tuple target": {"__init__.py": "thing, other = 1, 2"},
    "loop target": {"__init__.py": "for thing in [1]: pass"},
    "walrus": {"__init__.py": "[thing := n for n in [1]]"},
    "global": {"__init__.py": "def f():\n global thing\n thing = 1\nf()"},
    "submodule": {"__init__.py": "", "thing.py": ""},
    "star": {"__init__.py": "from .a import *", "a.py": "from .b import *", "b.py": "thing = 1"},
    "computed all": {"__init__.py": "from .a import *", "a.py": "thing=1\n__all__=[*dir()]"},
    "star, bare folder": {
        "__init__.py": "from .a import *",
        "a/__init__.py": "from .thing import b",
        "a/thing/b.py": "",
    },
    "star, exported": {
        "__init__.py": "from .a import *",
        "a.py": "from .b import export\n__all__ = []\n@export\ndef thing(): pass",
        "b.py": "import sys\ndef export(f): sys.modules[f.__module__].__all__.append(f.__name__)",
    },
    "star, filled": {
        "__init__.py": "from .a import *",
        "a.py": "from .b import fill\nfill()",
        "b.py": "import sys\ndef fill(): sys._getframe(1).f_globals['th' + 'ing'] = 1",
    },
    "lazy stand-in": {
        "__init__.py": "LazyModule = str\nnp = LazyModule()\nvars()['th' + 'ing'] = 1"
    },
    "getattr": {"__init__.py": "def __getattr__(name): return 1"},
    "lazy": {"__init__.py": LAZY.replace("{names}", "['thing']")},
    "lazy, computed": {"__init__.py": LAZY.replace("{names}", "[''.join(['th', 'ing'])]")},
    "lazy, added up": {"__init__.py": LAZY.replace("{names}", "['th' + 'ing']")},
    "lazy, extended": {
        "__init__.py": LAZY.replace("{names}", "[]") + "from .a import MORE\nNAMES.extend(MORE)",
        "a.py": "MORE = ['thing']",
    },
    "lazy, with a fallback": {
        "__init__.py": LAZY.replace("{names}", "[]").replace("raise AttributeError", "return len")
    },
    "lazy, too deep to follow": {
        "__init__.py": "T0 = ['thing']\n"
        + "".join(f"T{n + 1} = T{n}\n" for n in range(600))
        + LAZY.replace("{names}", "T600")
    },
    "globals": {"__init__.py": "globals().update({'th' + 'ing': 1})"},
    "locals": {"__init__.py": "locals()['th' + 'ing'] = 1"},
    "exec": {"__init__.py": "exec('thing = 1')"},
    "replaced": {"__init__.py": "import sys\nclass M: thing = 1\nsys.modules[__name__] = M"},
    "helper": {
        "__init__.py": "from .a import fill\nfill(__name__)",
        "a.py": "import sys\ndef fill(name): sys.modules[name].thing = 1",
    },
    "assigned by its user": {
        "__init__.py": "",
        "/mod.py": "import {lib} as x\nx.thing = 1\n" + ASK,
    },
    "assigned by a sibling": {
        "__init__.py": "from . import a\nsetattr(a, 'th' + 'ing', 1)",
        "a.py": "",
        "/mod.py": "from {lib}.a import thing",
    },
    "filled through its frame": {
        "__init__.py": "from .a import fill\nfill()",
        "a.py": "import sys\ndef fill(): sys._getframe(1).f_globals['thing'] = 1",
    },
    "found through its frame": {
        "__init__.py": "import inspect\ninspect.getmodule(inspect.currentframe()).thing = 1"
    },
    "filled by an import hook": {
        "__init__.py": "from . import a",
        "a.py": "import sys\nsys.meta_path[:]\nvars(sys.modules['{lib}']).update(thing=1)",
    },
    "virtual submodule": {
        "__init__.py": "import sys, os\nsys.modules[__name__ + '.moves'] = os",
        "/mod.py": "from {lib}.moves import getcwd",
    },
    "dunder": {"__init__.py": "", "/mod.py": "from {lib} import __file__, __doc__"},
    "try": {"__init__.py": "", "/mod.py": f"try: {ASK}except ImportError: pass"},
    "if": {"__init__.py": "", "/mod.py": f"import os\nif os.name == 'nt': {ASK}"},
    "typing": {"__init__.py": "", "/mod.py": f"import typing\nif typing.TYPE_CHECKING: {ASK}"},
    "function": {"__init__.py": "", "/mod.py": f"def f(): {ASK}"},
    "private, in all": {
        "__init__.py": "from .a import *",
        "a.py": "_thing = 1\n__all__ = ['_th' + 'ing']",
        "/mod.py": "from {lib} import _thing",
    },
    "try, with an alias": {
        "__init__.py": "",
        "/mod.py": f"E = ImportError\ntry: {ASK}except (KeyError, E): pass",
    },
    "try, with a base": {"__init__.py": "", "/mod.py": f"try: {ASK}except Exception: pass"},
    "stdlib": {"/mod.py": "from os.path import join\nfrom re import I\nfrom math import pi"},
}
UNKNOWABLE = {
    "lazy, too many branches": {
        "__init__.py": "def __getattr__(name):\n  if name == 'a': return 1\n"
        + "  elif name == 'b': return 1\n" * 990
        + "  else: return 2"
    },
    "not installed": {},
    "namespace package": {"other.py": ""},
    "extension": {"__init__.py": "from ._c import *", "_c.so": ""},
    "other platform's extension": {"__init__.py": "", "thing.cp39-win_amd64.pyd": ""},
    "own extension, not built": {"/mod.py": "from ._cffi import thing"},
    "unresolved star": {"__init__.py": "from absent import *"},
    "unparsable": {"__init__.py": "print 'old'"},
    "windows names": {"/mod.py": "from ctypes import windll\nfrom asyncio import IocpProactor"},
    "names of other platforms": {
        "/mod.py": "from os import startfile, O_BINARY\nfrom select import kqueue\n"
        "from sys import frozen, _MEIPASS\nfrom signal import SIGBREAK"
    },
    "windows module": {"__init__.py": "", "/mod.py": "import winreg\n" + ASK},
    "asserted": {
        "__init__.py": "",
        "/mod.py": f"import sys\nassert sys.platform == 'win32'\n{ASK}",
    },
    "reached past a guard": {
        "__init__.py": "",
        "/__init__.py": "import sys\nif sys.platform == 'win32':\n from . import win",
        "/win.py": "from . import mod",
    },
    "private, for types": {
        "__init__.py": "",
        "/mod.py": "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n from . import _types",
        "/_types.py": ASK,
    },
}
MISSING = {
    "empty": {"__init__.py": ""},
    "lazy": {"__init__.py": LAZY.replace("{names}", "{'other': 'a'}")},
    "lazy loader": {
        "__init__.py": "from .a import attach_stub\n__getattr__ = attach_stub(__name__)",
        "__init__.pyi": "from .a import other",
        "a.py": "def attach_stub(module): return lambda name: getattr(object, name)",
    },
    "local only": {"__init__.py": "def f():\n thing = 1\nclass C:\n thing = 1"},
    "docstring": {"__init__.py": '"""Once:\nthing = 1\n"""'},
    "deleted": {"__init__.py": "pass\nthing = 1\ndel thing"},
    "typing only": {"__init__.py": "import typing\nif typing.TYPE_CHECKING:\n thing = 1"},
    "not in all": {"__init__.py": "from .a import *", "a.py": "__all__ = ['a']\na = thing = 1"},
    "star cycle": {"__init__.py": "from .a import *", "a.py": "from . import *"},
    "logger": {
        "__init__.py": "import logging\nlog = logging.getLogger(__name__)\n'x' in globals()"
    },
    "submodule": {"__init__.py": "", "/mod.py": "from {lib}.gone.deep import thing"},
    "plain import": {"__init__.py": "", "/mod.py": "import {lib}.gone"},
    "relative": {"/mod.py": "from .a import thing", "/a.py": ""},
    "substituted in a test": {"__init__.py": "", "/tests/test_a.py": "{lib}.thing = 1"},
    "also past a guard": {
        "__init__.py": "",
        "/__init__.py": "try: from . import mod\nexcept ImportError: pass",
        "/main.py": "from . import mod",
    },
    "stdlib source": {"/mod.py": "from collections import OrderedDict, Mapping"},
    "private": {
        "__init__.py": "from .a import *",
        "a.py": "_thing = 1",
        "/mod.py": "from {lib} import _thing",
    },
    "try, for another error": {"__init__.py": "", "/mod.py": f"try: {ASK}except KeyError: pass"},
    "not typing": {
        "__init__.py": "",
        "/mod.py": f"import typing\nif typing.TYPE_CHECKING: pass\nelse: {ASK}",
    },
    "os": {"/mod.py": "from os import getcwd, getcwdu"},
    "os.path": {"/mod.py": "from os.path import join, walk"},
    "sys": {"/mod.py": "from sys import maxint"},
    "stdlib extension": {"/mod.py": "from itertools import izip"},
    "stdlib submodule": {"/mod.py": "from urllib.gone import thing"},
}
CASES = [
    (kind, name, files)
    for kind, table in (("there", THERE), ("unknowable", UNKNOWABLE), ("missing", MISSING))
    for name, files in table.items()
]


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    """All the cases in one environment, and the files that one scan has findings in."""
    env, provided, using = Env(tmp_path_factory.mktemp("scan")), {}, {}
    for number, (_, _, files) in enumerate(CASES):
        for path, text in {"/__init__.py": "", "/mod.py": ASK, **files}.items():
            text = text.replace("{lib}", f"lib{number}_")
            if path.startswith("/"):
                using[f"user{number}{path}"] = text
            else:
                provided[f"lib{number}_/{path}"] = text
    env.add("lib", "1.0", provided)
    env.add("pkg", "1.0", using)
    findings = env.patches("scan", "pkg", "--json").expect(1).json["findings"]
    return env, [finding["file"] for finding in findings]


@pytest.mark.parametrize("number", range(len(CASES)), ids=[f"{k}: {n}" for k, n, _ in CASES])
def test_a_finding_is_an_import_that_really_fails(scanned, number):
    (env, files), kind = scanned, CASES[number][0]
    found = [file for file in files if file.startswith(f"user{number}/")]
    assert found == [f"user{number}/mod.py"] * (kind == "missing")
    if kind != "unknowable":
        env.run(f"import user{number}.mod").expect(int(kind == "missing"))


def test_a_scan_runs_no_code_and_says_what_it_left_out(env):
    files = {"pkg/__init__.py": "open('ran', 'w')\nthing = 1", "pkg/old.py": "print 'x'"}
    env.add("the-pkg", "1.0", files | {"pkg/a.py": "from pkg import thing"})
    ran = env.patches("scan", "The_Pkg").expect(0)
    assert "no findings in 2 files" in ran.out and "parsed: pkg/old.py" in ran.err
    assert not (env.root / "ran").exists()
    assert "did you mean `the-pkg`?" in env.patches("scan", "pkg").expect(2).err


def test_an_uninstalled_extra_may_bring_the_submodule(env):
    files = {"pkg/__init__.py": "", "pkg/a.py": "from pkg.gpu import run\nfrom pkg.gone import x"}
    env.add("pkg", "1.0", files, ["pkg-gpu; extra == 'gpu'"])
    assert [f["line"] for f in env.patches("scan", "pkg", "--json").json["findings"]] == [2]


@pytest.mark.parametrize(("version", "lines"), [("3.8", [1, 2]), ("3.13", [3, 4])])
def test_the_standard_library_is_the_targets(tmp_path, version, lines):
    env = Env(tmp_path, version)
    code = "from typing import Self\nimport tomllib\nfrom inspect import getargspec\nimport imghdr"
    env.add("pkg", "1.0", {"pkg.py": code})
    assert [f["line"] for f in env.patches("scan", "pkg", "--json").json["findings"]] == lines
    assert env.patches("scan", "pkg").out.count("hint: use a Python that has it") == 2


def test_write_defers_what_can_be_deferred(env):
    env.add("lib", "2.0+cpu", {"lib.py": "kept = renamed_helper = 1"})
    files = {
        "pkg/__init__.py": "from lib import kept, helper\nfrom lib import old\n"
        "def f():\n    return helper, old\n",
        "pkg/unused.py": "from lib import kept, unused\n",
        "pkg/base.py": "from lib import Base\nclass C(Base): pass\n",
    }
    env.add("pkg", "1.0", files)
    said = env.patches("scan", "pkg", "--write", "patches").expect(1).out
    assert "pkg/__init__.py:1: missing-name: lib 2.0+cpu has no `helper`" in said
    assert "no safe fix: pkg/base.py:2: " in said and "when they are called: pkg.helper" in said
    document = read_document(env.root / "patches/pkg/missing-helper-in-pkg.toml")
    assert (document["versions"], document["when"]) == ("==1.0", "lib")
    env.patches("scan", "pkg", "--write", "patches").expect(1)
    assert list(env.patches("apply", "--json").expect(0).states.values()) == ["applied"] * 3
    env.run("import pkg.unused; assert pkg.kept == 1").expect(0)
    assert len(env.patches("scan", "pkg", "--json").json["findings"]) == 1


def test_write_mends_a_name_that_has_moved_or_writes_nothing(env):
    ran = "open('ran', 'w')\n"
    env.add("lib", "2.0", {"lib/__init__.py": ran, "lib/new.py": "def do_it(): ..."})
    is_map = "from collections import Mapping\ndef f(): return isinstance({}, Mapping)\n"
    files = {
        "pkg/__init__.py": "",
        "pkg/a.py": is_map,
        "pkg/b.py": f"import collections\n{is_map}",
        "pkg/moved.py": "from lib import do_it\ndef f(): do_it()\n",
        "pkg/gone.py": "from json import no_such_name\ndef f(): no_such_name()\n",
    }
    env.add("pkg", "1.0", files)
    found = env.patches("scan", "pkg", "--json", "--write", "patches").expect(1).json["findings"]
    assert [one["file"] for one in found if one["patch"]] == ["pkg/a.py", "pkg/b.py"]
    assert "`patches fix pkg.moved`" in found[-1]["no_patch_because"]
    assert not (env.root / "ran").exists()
    env.patches("apply").expect(0)
    env.run("from pkg import a, b; assert a.f() and b.f()").expect(0)


@pytest.mark.slow
def test_the_renamed_helper_that_broke_dynamo(tmp_path):
    env = Env(tmp_path, "3.12")
    env.install("ai-dynamo==1.6.1", "vllm-tpu==0.32.0")
    findings = env.patches("scan", "ai-dynamo", "--json", "--write", "patches").expect(1).json
    (found,) = (one for one in findings["findings"] if one["module"] == "vllm.v1.engine.utils")
    assert (found["file"], found["line"]) == ("dynamo/vllm/embedding_worker_processes.py", 32)
    assert found["names"] == ["get_engine_zmq_addresses"] and found["patch"]
    assert "did you mean `get_engine_zmq_bind_addresses`?" in found["hint"]
    assert set(env.patches("apply", "--json").expect(0).states.values()) == {"applied"}
    assert "vllm.v1.engine.utils" not in env.patches("scan", "ai-dynamo").out


RACE = """
    import os
    import threading as _threading

    def _bg_preload_torch():
        try:
            import torch
        except Exception:
            pass
        import transformers

    def _prewarm():
        import other

    _threading.Thread(
        target=_bg_preload_torch, daemon=True, name="vllm-torch-preload"
    ).start()

    if os.environ.get("PREWARM"):
        _threading.Thread(target=_prewarm, daemon=True).start()
"""


def test_the_thread_race_in_vllms_command_line(env):
    env.add("transformers", "5.0", {"transformers.py": "", "other.py": ""})
    env.add("vllm", "0.19.2.dev1", {"vllm/entrypoints/cli/main.py": RACE})
    findings = (
        env.patches("scan", "vllm", "--json", "--write", "patches").expect(1).json["findings"]
    )
    assert [(one["kind"], one["line"], one["module"], one["names"]) for one in findings] == [
        ("thread-import", 14, "transformers", ["_bg_preload_torch"]),
        ("thread-import", 19, "other", ["_prewarm"]),
    ]
    check = (
        '[[check]]\nimport = "vllm.entrypoints.cli.main"\nloaded-before-threads = "transformers"'
    )
    patch = env.root / findings[0]["patch"]
    write_files(env.root, {patch: patch.read_text() + check})
    env.patches("apply").expect(0)
    env.patches("scan", "vllm").expect(0)


def test_threads_that_are_harmless_or_have_no_safe_fix(env):
    start = "import threading\ndef f():\n    {}\nthreading.Thread(target=f).start()\n".format
    files = {
        "pkg/no_import.py": start("pass") + "def g():\n    import json\n",
        "pkg/loaded.py": "import json\n" + start("import json, sys"),
        "pkg/parent.py": start("import pkg"),
        "pkg/later.py": start("import json").replace("threading.T", "def g(): threading.T"),
        "pkg/absent.py": start("importlib.import_module('absent')").replace(
            "import threading", "import threading, importlib"
        ),
        "pkg/cycle.py": start("import pkg.back"),
        "pkg/back.py": "from pkg.cycle import f",
    }
    env.add("pkg", "1.0", files)
    findings = env.patches("scan", "pkg", "--json", "--write", "patches").expect(1).json["findings"]
    assert {one["file"]: one["no_patch_because"].split()[-1] for one in findings} == {
        "pkg/absent.py": "fail",
        "pkg/cycle.py": "cycle",
    }


def test_every_way_for_a_thread_to_import_is_found_and_mended(env):
    env.add("lib", "1.0", {"lib/__init__.py": "name = 1", "lib/part.py": "", "lib/name.py": ""})
    start = "threading.Thread(target=f).start()\n"
    files = {
        "member": f"import lib\ndef f():\n    from lib import part, name\n{start}",
        "relative": f"def f():\n    from . import work\n{start}",
        "elsewhere": f"from .work import f\n{start}",
        "handed": "import importlib\n"
        "threading.Thread(target=importlib.import_module, args=['lib.part']).start()\n",
        "twice": f"def f():\n    import lib\n{start}{start}",
        "work": "import json\ndef f():\n    import json, lib\n",
    }
    files = {f"pkg/{name}.py": f"import threading\n{code}" for name, code in files.items()}
    env.add("pkg", "1.0", files | {"pkg/__init__.py": ""})
    findings = env.patches("scan", "pkg", "--json", "--write", "patches").expect(1).json["findings"]
    assert [(one["file"], one["module"]) for one in findings] == [
        ("pkg/elsewhere.py", "lib"),
        ("pkg/handed.py", "lib.part"),
        ("pkg/member.py", "lib.part"),
        ("pkg/relative.py", "pkg.work"),
        ("pkg/twice.py", "lib"),
    ]
    for one in findings:
        patch, module = env.root / one["patch"], one["file"][:-3].replace("/", ".")
        check = f'[[check]]\nimport = "{module}"\nloaded-before-threads = "{one["module"]}"'
        patch.write_text(patch.read_text() + check)
    env.patches("apply").expect(0)
    env.patches("scan", "pkg").expect(0)


def test_ctrl_c_ends_a_scan_and_its_workers(env):
    """The scan cannot finish first: one of its files is a pipe, which the test holds open."""
    env.add("pkg", "1.0", {f"pkg/m{n}.py": "x = 1\n" * 20_000 for n in range(8)})
    (pipe := env.site / "pkg/m0.py").unlink()
    os.mkfifo(pipe)
    process = subprocess.Popen(
        [PATCHES, "scan", "pkg", "--python", env.python],
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with process, pipe.open("wb"):
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=30)[1] == b"error: interrupted\n"
