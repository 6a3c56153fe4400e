"""Doubts about functions that are given to a thread, an exit hook or a reader of annotations.

`# here` marks the line that the doubt names.
"""

import pytest

from hatch_patches.analysis.evaluation import handovers
from support.environments import Env
from support.planning import plan
from support.programs import defer, deferral

THREAD, EXIT, READ = "import-in-thread", "import-at-exit", "annotation-may-be-read"
HOME = """\
from __future__ import annotations
import atexit, functools, threading, weakref
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dep import T
def work(a: T = 0): return T()
def outer(): work()
def idle(a: int = 0): pass
class Job:
    def __init__(self, a: T = 0): pass
    def go(self, a: T = 0): return T()
"""
HELPERS = """\
import inspect, typing, framework
def call(function): return function()
def timed(function):
    def wrapper(): return function()
    return wrapper
def hints(function): return typing.get_type_hints(function)
def expose(path, handler): framework.add(path, endpoint=handler)
"""
OTHER = """\
import asyncio, atexit, functools, inspect, threading, typing, framework
from . import helpers, m
from .m import Job, idle, outer, work
"""

IN_THE_FILE = [
    (THREAD, "def s(): threading.Thread(target=work).start()  # here"),
    (THREAD, "def s(): return threading.Thread(None, outer)  # here"),
    (THREAD, "def s(): threading.Timer(1, lambda: outer()).start()  # here"),
    (THREAD, "def s(): threading.Thread(target=functools.partial(work, 1))  # here"),
    (THREAD, "from threading import Thread as Go\ndef s(): Go(target=Job().go)  # here"),
    (THREAD, "def s():\n    with ThreadPoolExecutor() as p: p.map(outer, [])  # here"),
    (THREAD, "def s(self): self._executor.submit(outer)  # here"),
    (THREAD, "async def s(loop): await loop.run_in_executor(None, outer)  # here"),
    (THREAD, "class W(threading.Thread):\n    def run(self): outer()  # here"),
    (THREAD, "class W(Job):\n    def s(self): threading.Thread(target=self.go)  # here"),
    (THREAD, "def s():\n    def inner(): T()\n    threading.Thread(target=inner)  # here"),
    (THREAD, "def spawn(job): threading.Thread(target=job)\ndef s(): spawn(outer)  # here"),
    (THREAD, "def a(x): x.p = ThreadPoolExecutor()\ndef s(x): x.p.submit(outer)  # here"),
    (THREAD, "import qt\nclass W(qt.Runner, threading.local):\n    def run(self): outer()  # here"),
    (THREAD, "from qt.threading import Worker\ndef s(): Worker(target=outer)  # here"),
    (None, "import pkg.mail\nclass W(pkg.mail.MailThread):\n    def run(self): outer()"),
    (None, "def spawn(job): threading.Thread(target=job)\ndef s(): spawn(idle); work()"),
    (EXIT, "atexit.register(outer)  # here"),
    (EXIT, "def s(): atexit.register(work)  # here"),
    (EXIT, "@atexit.register  # here\ndef s(): T()"),
    (EXIT, "from atexit import register\ndef s(): register(lambda: outer())  # here"),
    (EXIT, "def s(job): weakref.finalize(job, work)  # here"),
    (READ, "def s(app): app.add_api_route('/', work)  # here"),
    (None, "def s(): threading.Thread(target=idle).start(); work()"),
    (None, "def s(): threading.Thread(target=idle, args=[work()]).start()"),
    (None, "def s():\n    import dep\n    threading.Thread(target=work).start()"),
    (None, "import dep\ndef s(): threading.Thread(target=work).start()"),
    (None, "def s():\n    with ProcessPoolExecutor() as pool: pool.submit(outer)"),
    (None, "class W:\n    def run(self): outer()\nlock = threading.Lock()"),
    (None, "atexit.register(idle)"),
    (None, "def s(): return sorted([], key=work)"),
]
IN_ANOTHER_FILE = [
    (THREAD, "threading.Thread(target=work).start()  # here"),
    (THREAD, "def s(): threading.Thread(target=m.outer).start()  # here"),
    (THREAD, "def t(): Job().go()\ndef s(): threading.Thread(target=t).start()  # here"),
    (THREAD, "async def s(): await asyncio.to_thread(outer)  # here"),
    (THREAD, "class W(threading.Thread):\n    def run(self): m.work()  # here"),
    (EXIT, "atexit.register(work)  # here"),
    (EXIT, "job = Job()\natexit.register(job.go)  # here"),
    (READ, "framework.route(work)  # here"),
    (READ, "app = framework.App()\napp.get('/')(m.work)  # here"),
    (READ, "def s(app): app.add_api_route('/', endpoint=work)  # here"),
    (READ, "from pkg import exported\nframework.route(exported)  # here"),
    (READ, "from pkg.m import work as w\nfor f in [idle, w]: framework.route(f)  # here"),
    (READ, "framework.App(routes=[work])  # here"),
    (READ, "framework.route(functools.partial(work, 1))  # here"),
    (READ, "framework.route(Job().go)  # here"),
    (READ, "def s(job=framework.Depends(Job)): pass  # here"),
    (READ, "typing.get_type_hints(work)  # here"),
    (READ, "inspect.signature(work, eval_str=True)  # here"),
    (READ, "inspect.signature(work).parameters['a'].annotation  # here"),
    (READ, "work.__annotations__['a']  # here"),
    (READ, "helpers.hints(work)  # here"),
    (READ, "helpers.expose('/', handler=work)  # here"),
    (None, "threading.Thread(target=idle).start(); work()"),
    (None, "framework.route(idle); framework.show(work(), Job())"),
    (None, "list(map(work, [])); isinstance(1, Job); functools.partial(work)"),
    (None, "helpers.call(work); helpers.timed(work)"),
    (None, "TABLE = {'a': work}\nITEMS = []\nITEMS.append(work)"),
    (None, "inspect.signature(work)"),
    (None, "def s(work): framework.route(work)"),
    (None, "from other import work\nframework.route(work); threading.Thread(target=work)"),
]


def assert_doubts(code, files):
    files = {"pkg/__init__.py": "from .m import work as exported", "pkg/m.py": HOME} | files
    others = {"pkg/helpers.py": HELPERS, "pkg/mail.py": "class MailThread: pass"}
    planned = plan(files | others, deferral(files="pkg/m.py", names="T"))
    assert planned.state == "pending", planned.message
    marked = [
        (code, path, number)
        for path, text in files.items()
        for number, line in enumerate(text.splitlines(), 1)
        if line.endswith("# here")
    ]
    assert [(found.code, found.path, found.line) for found in planned.doubts] == marked


@pytest.mark.parametrize(("code", "text"), IN_THE_FILE)
def test_in_the_file(code, text):
    assert_doubts(code, {"pkg/m.py": HOME + text})


@pytest.mark.parametrize(("code", "text"), IN_ANOTHER_FILE)
def test_in_another_file(code, text):
    assert_doubts(code, {"pkg/o.py": OTHER + text})


@pytest.mark.parametrize("start", ["threading.Thread(target=work)", "atexit.register(work)"])
def test_the_hinted_early_import_settles_the_doubt(start):
    code = f"{HOME}def s():\n    {start}\n"
    assert "`early-import`" in defer(code).doubts[0].hint
    early = {"op": "early-import", "files": "mod.py", "module": "dep", "before": start}
    planned = plan(code, deferral(), early)
    assert (planned.state, planned.doubts) == ("pending", ())


PLAIN = "from dep import T\ndef work(a: T): return T()\n"


def test_from_3_14_an_annotation_is_no_use_at_import():
    assert plan(PLAIN, deferral(), python=(3, 13)).problems[0].code == "needed-at-import"
    planned = plan(PLAIN + "limit: T = 1\n", deferral(), python=(3, 14))
    assert "if TYPE_CHECKING:\n    from dep import T" in planned.text()
    assert not planned.doubts


@pytest.mark.parametrize(
    "tail", ["class A:\n    a: T", "work.__annotations__", "print(wrap(work))"]
)
def test_from_3_14_an_annotation_that_the_file_may_ask_for_is_refused(tail):
    (problem,) = plan(PLAIN + tail, deferral(), python=(3, 14)).problems
    assert problem.code == "evaluated-annotation"


@pytest.mark.parametrize("use", ["inspect.signature(work)", "work.__annotations__"])
def test_from_3_14_a_signature_evaluates_annotations(use):
    files = {"mod.py": PLAIN, "o.py": f"import inspect\nfrom mod import work\n{use}"}
    (doubt,) = plan(files, deferral(), python=(3, 14)).doubts
    assert (doubt.code, doubt.path, doubt.line) == (READ, "o.py", 3)


@pytest.mark.parametrize(
    ("body", "stops"), [("return function()", False), ("KEPT.append(function)", True)]
)
def test_another_distribution_that_only_calls_the_function_reads_no_annotation(
    tmp_path, body, stops
):
    env = Env(tmp_path, "3.11")  # A lazy import would keep the name for the annotation.
    env.add("framework", "1.0", {"framework.py": f"KEPT = []\ndef route(function): {body}"})
    other = "import framework\nfrom pkg.m import work\nframework.route(work)"
    env.add("pkg", "1.0", {"pkg/__init__.py": "", "pkg/m.py": HOME, "pkg/o.py": other})
    env.patch("defer", deferral(files="pkg/m.py"))
    assert ("may evaluate the annotations" in env.patches("apply").expect(int(stops)).text) == stops


@pytest.mark.parametrize(
    "other",
    [
        "from pkg import exported as e\nimport framework\ndef s(): framework.route(e)  # here",
        "import pkg, framework\nALL = [pkg.exported]\ndef s():\n"
        "    for f in ALL: framework.route(f)  # here",
    ],
)
def test_a_function_is_known_under_other_names(other):
    assert_doubts(READ, {"pkg/o.py": other})


@pytest.mark.parametrize(
    ("body", "stops"),
    [
        ("return Kernel(function)", True),
        ("return numba.njit(function) if numba else function", True),
        ("return function", False),
    ],
)
def test_a_compiler_is_known_by_what_it_does_and_not_by_its_name(body, stops):
    fast = f"""
        import inspect, numba
        class Kernel:
            def __init__(self, function): self.text = inspect.getsource(function)
        def {"speed" if stops else "jit"}(function): {body}
    """
    code = f"from dep import T\nimport fast\n@fast.{'speed' if stops else 'jit'}\ndef f(): T"
    planned = defer({"mod.py": code, "fast.py": fast})
    assert planned.state == "pending", planned.message
    found = [(doubt.code, doubt.line) for doubt in planned.doubts]
    assert found == [("import-in-compiled-code", 3)] * stops


def test_a_module_that_python_always_has_cannot_race():
    code = "import sys, threading\ndef f(): sys.exit\ndef s(): threading.Thread(target=f)"
    assert not defer(code, module="sys").doubts


def test_a_later_plan_sees_that_another_file_now_starts_a_thread():
    files = {"mod.py": "import dep, jobs\ndef f(): dep.x\ndef s(): jobs.start(f)"}
    jobs = "import threading\ndef start(work): threading.Thread(target={})"
    for target, codes in (("print", []), ("work", ["import-in-thread"]), ("print", [])):
        planned = defer(files | {"jobs.py": jobs.format(target)})
        assert [doubt.code for doubt in planned.doubts] == codes


def test_a_function_that_is_handed_on_in_many_ways_is_followed_once(monkeypatch):
    levels = [f"def g{n}(x):\n" + f"    g{n + 1}(x)\n" * 12 for n in range(4)]
    code = "import dep\ndef f(): dep.x\n" + "".join(levels) + "def g4(x): pass\n@g0\ndef h(): f"
    made, handover = [], handovers.Handover
    monkeypatch.setattr(handovers, "Handover", lambda *parts: made.append(1) or handover(*parts))
    assert defer(code).state == "pending"
    assert 12 < len(made) < 12**2
