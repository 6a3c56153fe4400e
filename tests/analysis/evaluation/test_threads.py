"""Which threads a file starts at import. `# here` marks the statements that start one."""

import pytest

from hatch_patches.analysis.evaluation.threads import thread_starts
from hatch_patches.analysis.names.scopes import Scopes
from hatch_patches.syntax.source import Source
from support.planning import as_bytes

HEAD = b"import threading\ndef work(): helper()\ndef helper(): pass\ndef other(): pass\n"

STARTS = {
    "direct": "threading.Thread(target=work).start()  # here",
    "by position": "threading.Thread(None, work).start()  # here",
    "module alias": "import threading as _t\n_t.Thread(target=work).start()  # here",
    "class alias": "from threading import Thread as T\nT(target=work).start()  # here",
    "star": "from threading import *\nThread(target=work).start()  # here",
    "variable": "t = threading.Thread(target=work)\nt.daemon = True\nt.start()  # here",
    "walrus": "(t := threading.Thread(target=work)).start()  # here",
    "bound method": "go = threading.Thread(target=work).start\ngo()  # here",
    "unbound method": "t = threading.Thread(target=work)\nthreading.Thread.start(t)  # here",
    "dict": "d = {}\nd[1] = threading.Thread(target=work)\n[t.start() for t in d.values()]  # here",
    "enumerate": "for i, t in enumerate([threading.Thread(target=work)]):\n    t.start()  # here",
    "set from outside": "o = other()\no.t = threading.Thread(target=work)\no.t.start()  # here",
    "default": "def go(job=work): threading.Thread(target=job).start()\ngo()  # here",
    "unseen class": "from dep import Worker\nWorker(target=work).start()  # here",
    "unseen base": "import qt\nclass W(qt.Runner):\n    def run(self): work()\nW().start()  # here",
    "timer": "threading.Timer(1, work).start()  # here",
    "lambda": "threading.Thread(target=lambda: work()).start()  # here",
    "partial": "import functools as f\nthreading.Thread(target=f.partial(work)).start()  # here",
    "low level": "import _thread\n_thread.start_new_thread(work, ())  # here",
    "list": """
        threads = [threading.Thread(target=f) for f in (work,)]
        for t in threads:
            t.start()  # here
    """,
    "appended": """
        threads = []
        threads.append(threading.Thread(target=work))
        [t.start() for t in threads]  # here
    """,
    "subclass": """
        class Base(threading.Thread): pass
        class Worker(Base):
            def run(self): work()
        Worker().start()  # here
    """,
    "subclass that starts itself": """
        class Worker(threading.Thread):
            def __init__(self):
                super().__init__(target=work)
                self.start()
        w = Worker()  # here
    """,
    "attribute": """
        class Service:
            def __init__(self, job): self.thread = threading.Thread(target=job)
            def go(self): self.thread.start()
        service = Service(work)
        service.go()  # here
    """,
    "executor": """
        from concurrent.futures import ThreadPoolExecutor
        pool = ThreadPoolExecutor()
        pool.submit(work)  # here
    """,
    "executor in with": """
        from concurrent import futures
        with futures.ThreadPoolExecutor() as pool:
            list(pool.map(work, []))  # here
    """,
    "local functions": """
        def make(job): return threading.Thread(target=job)
        def spawn(job): make(job).start()
        def setup(): spawn(work)
        setup()  # here
    """,
    "through a global": """
        def make():
            global t
            t = threading.Thread(target=work)
        make()
        t.start()  # here
    """,
    "decorator": """
        def background(f): threading.Thread(target=f).start()
        @background
        def job(): work()  # here
    """,
    "class body": "class A:  # here\n    threading.Thread(target=work).start()",
    "recursion": """
        def spawn(n):
            spawn(lambda: n)
            threading.Thread(target=work).start()
        spawn(1)  # here
    """,
}

NO_STARTS = {
    "only made": "t = threading.Thread(target=work)",
    "never called": "def go(): threading.Thread(target=work).start()",
    "script": "if __name__ == '__main__':\n    threading.Thread(target=work).start()",
    "a process": "import multiprocessing\nmultiprocessing.Process(target=work).start()",
    "another start": "import re\nre.match('', '').start()",
    "a class of that name": "class Thread:\n    def start(self): pass\nThread().start()",
    "an unseen class with no work": "from dep import MailThread\nMailThread('a').start()",
    "overwritten": "t = threading.Thread(target=work)\nt = other()\nt.start()",
    "registered": "import atexit\natexit.register(threading.Thread(target=work).start)",
    "a long chain": "x = threading" + ".a()" * 90,
}


def starts_in(code):
    source = Source("mod.py", HEAD + as_bytes(code))
    return source, thread_starts(Scopes(source))


@pytest.mark.parametrize("code", NO_STARTS.values(), ids=NO_STARTS)
def test_no_thread_starts(code):
    assert starts_in(code)[1] == []


@pytest.mark.parametrize("code", STARTS.values(), ids=STARTS)
def test_a_start_is_found_with_what_it_runs(code):
    source, (start,) = starts_in(code)
    assert source.line(start.line).endswith("# here")
    names = {function.name for function in start.functions}
    assert {"work", "helper"} <= names
    assert "other" not in names


def test_threads_that_share_a_variable_or_a_helper_are_told_apart():
    _, starts = starts_in("""
        def spawn(job, name): threading.Thread(target=job, name=name).start()
        t = threading.Thread(target=work, name="a")
        t.start()
        t = threading.Thread(target=other)
        t.start()
        spawn(work, "b")
        spawn(other, name="c")
    """)
    assert [start.name for start in starts] == ["a", None, "b", "c"]
    assert [start.is_called("work") for start in starts] == [True, False, True, False]
