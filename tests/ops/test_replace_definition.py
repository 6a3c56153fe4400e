import hashlib
import re

import pytest

from hatch_patches.patchfiles.definition import BadPatch
from support.planning import plan
from support.rewrites import edit, executed, fails, rewritten, text

OLD = text('''
    if True:
        class C:
            # About f.
            @staticmethod
            def f(x=1):
                return f"""{x!r:>{2}}
    column 0"""  # Beside it.

            def g(self): return 2
''')
DIGEST = hashlib.sha256(
    b'@staticmethod\ndef f(x=1):\n    return f"""{x!r:>{2}}\ncolumn 0"""'
).hexdigest()[:12]
NEW = 'def f(self):\n    return """a\n b"""'


def replace(name="C.f", code=NEW, **keys):
    return edit("replace-definition", name=name, code=code, **keys)


def test_a_missing_digest_is_printed_unless_the_version_is_exact():
    assert f'add `digest = "{DIGEST}"`' in fails(OLD, replace(), state="refused")
    assert plan(OLD, replace(), versions="==1.0").state == "pending"


def test_lint_names_the_definition_that_lacks_a_digest(env):
    env.patch("p", replace())
    assert "replacing `C.f` needs a `digest`" in env.patches("lint").expect(2).err
    env.patch("p", replace(), versions="1.0")
    env.patches("lint").expect(0)


def test_an_upstream_change_is_drift():
    changed = OLD.replace("x=1", "x=2")
    assert "`C.f` has changed" in fails(changed, replace(digest=DIGEST), state="drifted")
    assert "did you mean `C.f`?" in fails(OLD, replace("f", digest=DIGEST), state="drifted")


@pytest.mark.parametrize("before", [OLD, OLD.replace("\n", "\r\n"), f"x = 1\n{OLD}"])
def test_decorators_go_and_the_neighbours_stay(before):
    after = rewritten(before.encode(), replace(digest=DIGEST))
    instance = executed(after)["C"]()
    assert (instance.f(), instance.g()) == ("a\n b", 2)
    assert "# About f." in after and "# Beside it." in after and "staticmethod" not in after
    assert plan(after.encode(), replace(digest=DIGEST)).state == "fixed"


def test_the_digest_picks_one_of_several_definitions():
    before = "if False:\n  def f(): return 1\nelse:\n  def f(): return 2\n"
    message = fails(before, replace("f", "f = int"), state="drifted")
    second = re.findall(r'digest = "(\w+)"', message)[1]
    after = rewritten(before, replace("f", "f = int", digest=second))
    assert after == "if False:\n  def f(): return 1\nelse:\n  f = int\n"


def test_twins_count_twice_before_and_after():
    before = "if x:\n  def f(): return 1\nelse:\n  def f(): return 1\n"
    change = replace("f", "def f(): return 2", count=2)
    after = plan(before, change, versions="==1").text()
    assert after == before.replace("1", "2")
    assert plan(after, change, versions="==1").state == "fixed"


def test_a_getter_does_not_replace_its_setter():
    before = "class C:\n @property\n def f(s): return 1\n @f.setter\n def f(s, v): s.v = v\n"
    planned = plan(before, replace(code="@property\ndef f(s): return s.v"), versions="==1")
    instance = executed(planned.text())["C"]()
    instance.f = 5
    assert instance.f == 5


def test_code_must_define_the_name():
    with pytest.raises(BadPatch, match="does not define `f`"):
        plan(OLD, replace(code="return 1"))
