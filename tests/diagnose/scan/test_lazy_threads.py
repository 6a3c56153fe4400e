import pytest

from support.environments import Env

MODULE = """
    __lazy_modules__ = ["pkg.dep"]
    import threading
    from pkg.dep import X

    def work():
        return X

    threading.Thread(target=work).start()
    """


@pytest.mark.parametrize(("version", "kinds"), [("3.14", []), ("3.15", ["thread-import"])])
def test_a_thread_that_first_reads_a_lazy_import_makes_it(tmp_path, version, kinds):
    env = Env(tmp_path, version)
    env.add("pkg", "1.0", {"pkg/__init__.py": "", "pkg/dep.py": "X = 1\n", "pkg/mod.py": MODULE})
    findings = env.patches("scan", "pkg", "--json").json["findings"]
    assert [finding["kind"] for finding in findings] == kinds
