"""`keep-attributes` and `message`, as the patched module's users meet them."""

import pytest

from support.programs import defer, output

MODULE = """
    from dep import gone, x
    def f(): return x()
    def g(early=False):
        if early:
            return "early"
        return gone()
"""
DEP = {"dep.py": "def x(): return 'x'"}


def after(code, module=MODULE, others=DEP, **keys):
    planned = defer({"mod.py": module}, keep_attributes=True, **keys)
    assert planned.state == "pending", planned.message
    return output(others | planned.files, code)


def test_each_name_is_imported_on_its_own_when_it_is_read():
    code = """
        import mod
        print("dep" in sys.modules, mod.x(), mod.f(), mod.g(True), hasattr(mod, "other"))
        try: mod.gone
        except AttributeError as error: print(type(error.__cause__).__name__)
    """
    assert after(code).split() == ["False", "x", "x", "early", "False", "ImportError"]


def test_an_assigned_value_is_what_the_functions_use():
    code = """
        import mod
        from unittest import mock
        with mock.patch("mod.x", lambda: "mock"): print(mod.f())
        print(mod.f())
        mod.gone = lambda: "assigned"
        print(mod.g())
        mod.x = None
        try: mod.f()
        except TypeError: print("none")
    """
    assert after(code).split() == ["mock", "x", "assigned", "none"]


def test_dir_lists_the_names_and_imports_nothing():
    code = "import mod; print({'x', 'gone', 'f'} <= set(dir(mod)), 'dep' in sys.modules)"
    assert after(code) == "True False"
    own = "def __dir__(): return ['f']\nfrom dep import x\ndef f(): x"
    assert after("import mod; print(dir(mod))", own) == "['f']"


def test_a_star_import_still_gets_what_all_lists():
    module = "from dep import x\n__all__ = ['x']\ndef f(): x"
    assert after("from mod import *; print(x())", module) == "x"


GETATTR = """
def __getattr__(name):
    if name == "old": return "old"
    raise AttributeError("theirs")
"""


@pytest.mark.parametrize(
    "module",
    [
        GETATTR + "from dep import x\ndef f(): x",
        "from dep import x\ndef f(): x" + GETATTR,
        "from dep import x\ndef f(): x\nif True:" + GETATTR.replace("\n", "\n    "),
        "from dep import x\ndef f(): x\nfrom lazy import __getattr__",
    ],
)
def test_an_existing_getattr_keeps_working(module):
    code = """
        import mod
        try: mod.other
        except AttributeError as error: print(mod.x(), mod.old, error)
    """
    assert after(code, module, DEP | {"lazy.py": GETATTR}) == "x old theirs"


@pytest.mark.parametrize("tail", ["", GETATTR])
def test_a_sibling_gets_the_name_in_the_middle_of_an_import_cycle(tail):
    files = {
        "mod.py": "from dep import x\nimport o\ndef f(): x" + tail,
        "o.py": "from mod import x",
    }
    planned = defer(files, keep_attributes=True)
    assert output(DEP | planned.files, "import mod, o; print(o.x(), mod.x())") == "x x"


@pytest.mark.parametrize(
    "statement",
    ["from . import sub\nfrom .sub import z", "from .sub import z", "from pkg.sub import z"],
)
def test_a_package_keeps_its_submodule_as_an_attribute(statement):
    init = statement + "\ndef f(): return z" + "\ndef g(): return sub" * ("import sub" in statement)
    # The submodule is called `globals` in click and flask, and hides the builtin.
    files = {"pkg/__init__.py": "from . import globals\n" + init, "pkg/sub.py": "z = 1"}
    planned = defer(
        files | {"pkg/globals.py": ""}, files="pkg/__init__.py", module=".sub", keep_attributes=True
    )
    code = "import pkg; print('pkg.sub' in sys.modules, pkg.sub.z, pkg.z, pkg.f())"
    assert output(planned.files, code) == "False 1 1 1"
    assert output(planned.files, "import pkg; print(pkg.f())") == "1"


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("dep", ["x = 1", "raise OSError"])
def test_the_message_is_raised_as_written_and_chained(keep, dep):
    message = "It's \"gone\" {name} %s \\ \u00e9\n'''\nimport os"
    planned = defer(MODULE, keep_attributes=keep, message=message)
    code = """
        import mod
        try: mod.g()
        except ImportError as error: print(ascii(str(error)), error.__cause__ is not None)
    """
    assert output({"dep.py": dep} | planned.files, code) == f"{message!a} True"


def test_the_message_does_not_hide_the_functions_own_errors():
    planned = defer("import dep\ndef f():\n    dep.x()\n    import absent", message="No.")
    code = "import mod\ntry: mod.f()\nexcept ImportError as error: print(error)"
    assert output(DEP | planned.files, code) == "No module named 'absent'"


def test_a_name_that_cannot_be_imported_does_not_stop_a_star_import():
    planned = defer({"pkg/__init__.py": MODULE}, keep_attributes=True, files="pkg/__init__.py")
    assert (
        output(DEP | planned.files, "from pkg import *; print(x(), 'gone' in dir())") == "x False"
    )
