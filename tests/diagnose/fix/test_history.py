"""`fix` with the provider's other releases on an index."""

import shutil
from textwrap import dedent

import pytest

from hatch_patches.patchfiles.document import read_document
from support.fixing import declined, fix, mended

pytestmark = pytest.mark.slow(offline=True)

TIMES = "def times(a, b):\n    return a * b\n"
ALIAS = f"{TIMES}scale = times\n"
USER = "from lib import scale\nSIX = scale(2, 3)\n"


def publish(env, index, releases, user=USER):
    """Installs the last of these releases of `lib`, and `app`."""
    for version, source in releases.items():
        index.publish("lib", version, {"lib.py": dedent(source)})
    env.add("lib", version, {"lib.py": dedent(source)})
    env.add("app", "1.0", user if isinstance(user, dict) else {"app.py": user})


def test_the_gate_starts_at_the_release_that_broke_it(env, index):
    releases = {"0.9": "", "1.0": ALIAS, "1.1": ALIAS, "1.1.1": TIMES, "2.0": TIMES, "2.1": TIMES}
    publish(env, index, releases)
    (patch,) = mended(env, probe="import app; assert app.SIX == 6")
    assert patch["when"] == "lib>=1.1.1"
    shutil.rmtree(env.site / "lib-2.1.dist-info")
    env.add("lib", "2.0", {"lib.py": TIMES})
    assert env.states() == {"app/lib-scale": "applied"}


def test_a_yanked_release_and_an_sdist_are_not_read_and_lie_within_the_gate(env, index):
    publish(env, index, {"1.0": ALIAS, "1.1": "scale = print", "2.0": TIMES})
    index.publish_sdist("lib", "1.2", {"lib.py": "scale = print"})
    index.entries["lib-1.1-py3-none-any.whl"] = {"yanked": True}
    (patch,) = mended(env, probe="import app; assert app.SIX == 6")
    assert patch["when"] == "lib>1.0"
    assert not [path for path in index.requests if "lib-1.1" in path or "lib-1.2" in path]


def test_a_wheel_for_another_python_is_read(env, index):
    index.publish("lib", "1.0", {"lib.py": ALIAS}, tag="cp36-cp36m-win32")
    index.publish_sdist("lib", "1.0", {"lib.py": "scale = print"})
    publish(env, index, {"2.0": TIMES})
    assert mended(env, probe="import app; assert app.SIX == 6")[0]["when"] == "lib>=2.0"


def test_releases_that_the_index_lacks_lie_within_the_gate(env, index):
    publish(env, index, {"1.0": ALIAS, "2.3": TIMES})
    assert mended(env)[0]["when"] == "lib>1.0"


def test_a_patch_for_two_causes_is_not_taken_out_with_one_of_them(env, index):
    publish(env, index, {"1.0": ALIAS, "2.0": TIMES}, f"{USER}from collections import Mapping\n")
    (patch,) = mended(env)
    assert (patch["when"], patch.get("environment")) == ("lib", None)


def test_a_decline_gives_the_pin_and_offline_asks_no_index(env, index):
    old = "import warnings\nwarnings.deprecated = lambda text: lambda kind: kind\n"
    old += "@warnings.deprecated('Install lib-extras.')\n"
    old += "class scale(Exception): ...\ndef run():\n    raise scale\n"
    publish(env, index, {"1.0": old, "2.0": "def run(): ...\n"})
    assert declined(env, "no-remedy", "import app", "--offline")["pin"] is None
    assert not index.requests
    report = declined(env, "no-remedy")
    assert "lib 1.0 warned: Install lib-extras." in report["errors"][0]
    assert report["pin"] == "lib<=1.0"
    assert report["learned"][0] == "lib>=2.0 broke it: lib 1.0 is the last release with `lib.scale`"


def test_a_name_that_a_later_release_may_have_served_gets_no_bound(env, index):
    served = f"{TIMES}def __getattr__(name):\n    return globals()[name.replace('scale', 'times')]"
    publish(env, index, {"1.0": ALIAS, "1.1": served, "2.0": TIMES})
    report = fix(env, "import app", exit_code=0)
    assert not [sentence for sentence in report["learned"] if "broke it" in sentence]
    assert read_document(env.root / report["written"][0])["when"] == "lib"


def test_a_decorator_may_have_taken_the_old_arguments(env, index):
    old = "def area(a, b=1):\n    return a * b\n"
    new = old.replace("b=1", "*, b=1")
    lenient = f"lenient = lambda f: lambda a, b=1: f(a, b=b)\n@lenient\n{new}"
    publish(env, index, {"1.0": old, "1.1": lenient, "2.0": new}, "import lib\nlib.area(2, 3)\n")
    assert mended(env)[0]["when"] == "lib"


def test_a_change_of_behaviour_gets_the_pin_that_a_run_has_proved(env, index):
    index.publish("extra", "1.0", {"extra.py": "TWO = 2"})
    for version in ("1.0", "1.1", "1.1.1"):
        index.publish("lib", version, {"lib.py": "from extra import TWO"}, requires=["extra"])
    index.publish("lib", "1.2", {"lib.py": "TWO = 2"})
    index.entries["lib-1.2-py3-none-any.whl"] = {"yanked": True}
    index.publish("lib", "1.3", {"lib.py": "TWO = 2"}, tag="cp36-cp36m-win32")
    releases = dict.fromkeys(["2.0", "2.1", "2.2"], "TWO = 3")
    publish(env, index, releases, "import lib\nassert lib.TWO == 2\n")
    report = declined(env, "no-remedy")
    assert report["pin"] == "lib<=1.1.1"
    seen = "lib 1.1.1 is the last release that was seen to pass"
    assert f"{seen}, with the extra 1.0 that it requires; 2.0 fails" in report["learned"]
    ran = env.patches("fix", "--", "python", "-c", "import app").expect(1)
    assert "pin `lib<=1.1.1`" in ran.err and "running it with lib 1.1.1 and extra 1.0" in ran.err


def test_an_assertion_that_an_older_release_meets_is_not_the_users_fault(env, index):
    publish(env, index, {"1.0": "TWO = 2", "2.0": "TWO = 3"}, "from lib import TWO\n")
    assert declined(env, "no-remedy", "import app, lib; assert lib.TWO == 2")["pin"] == "lib<=1.0"


def test_an_assertion_with_a_pin_keeps_a_more_exact_reason(env, index):
    user = "import lib\ntry: lib.scale\nexcept AttributeError: raise AssertionError\n"
    old = "class scale(Exception): ...\ndef run():\n    raise scale\n"
    publish(env, index, {"1.0": old, "2.0": "def run(): ...\n"}, user)
    report = declined(env, "no-remedy")
    assert report["pin"] == "lib<=1.0" and "another result" not in report["errors"][0]


def test_no_pin_is_given_that_does_not_work(env, index):
    publish(env, index, {"1.0": ALIAS, "2.0": TIMES}, f"{USER}1 / 0\n")
    report = declined(env, "no-remedy")
    assert report["pin"] is None and "broke it" in report["learned"][0]


@pytest.mark.parametrize("path", ["app.py", "app/__init__.py"])
def test_a_failure_in_a_copy_is_not_the_users(env, index, path):
    old = "def scale(a, b):\n    return a.times(b)\n"
    publish(env, index, {"1.0": old, "2.0": ""}, {path: "from lib import scale\nF = [scale]\n"})
    code = "import app; app.F[0](2, 3)"
    declined(env, "no-remedy", code)
    mended(env)
    assert fix(env, code, exit_code=1)["code"] == "no-remedy"
    assert fix(env, code, "--patches", "elsewhere", exit_code=1)["code"] == "no-remedy"


@pytest.mark.parametrize(("use", "left"), [("Box(6).side", []), ("isinstance(1, Box)", ["app.f"])])
def test_a_class_that_the_provider_made_is_copied_if_no_one_tests_for_it(env, index, use, left):
    old = "class Box:\n    def __init__(self, side):\n        self.side = side\n"
    old += "def make() -> Box:\n    return Box(1)\n"
    user = f"from lib import Box\ndef f():\n    return {use}\n"
    publish(env, index, {"1.0": old, "2.0": "def make(): ...\n"}, user)
    assert fix(env, "import app", exit_code=0)["still_failing"] == left


def test_a_class_is_not_copied_if_the_provider_makes_another_of_its_name(env, index):
    new = {"lib/__init__.py": "", "lib/new.py": "class Box: ...\ndef make():\n    return Box()\n"}
    index.publish("lib", "1.0", new | {"lib/__init__.py": "class Box: ...\n"})
    index.publish("lib", "2.0", new)
    env.add("lib", "2.0", new)
    env.add("app", "1.0", {"app.py": "from lib import Box\nKINDS = [Box]\n"})
    declined(env, "no-remedy")


def test_a_class_is_copied_from_below_a_package_that_is_gone(env, index):
    old = "class Box:\n    SIDE = 6\n    def side(self):\n        return Box.SIDE\n"
    index.publish("lib", "1.0", {"lib/__init__.py": "", "lib/extras/boxes.py": old})
    index.publish("lib", "2.0", {"lib/__init__.py": ""})
    env.add("lib", "2.0", {"lib/__init__.py": ""})
    env.add("app", "1.0", {"app.py": "from lib.extras.boxes import Box\nSIX = Box().side()\n"})
    mended(env, probe="import app; assert app.SIX == 6")


def test_an_attribute_that_went_with_the_same_release_is_listed(env, index):
    new = f"{TIMES}class Box:\n    side = 1\n"
    user = (
        f"{USER}def f(box):\n    return box.depth_mm\ndef g(box):\n    return box.side, box.own\n"
    )
    publish(env, index, {"1.0": f"{new}    depth_mm = 2\nscale = times\n", "2.0": new}, user)
    assert fix(env, "import app", exit_code=0)["still_failing"] == ["app.f"]


def test_a_function_that_needs_a_new_argument_is_copied(env, index):
    new = "def times(unit, a, b):\n    return a * b * unit\n"
    publish(env, index, {"1.0": TIMES, "2.0": new}, USER.replace("scale", "times"))
    mended(env, probe="import app; assert app.SIX == 6")


def test_a_callback_ignores_a_new_keyword_unless_that_may_be_meant_for_it(env):
    library = "HOOKS = []\ndef hook(f):\n    HOOKS.append(f)\nrun = lambda n: HOOKS[n](3, many=0)\n"
    env.add("lib", "2.0", {"lib.py": library})
    user = "import lib\n@lib.hook\ndef a(x): return x\n@lib.hook\ndef b(x): return x * 2\n"
    env.add("app", "1.0", {"app.py": f"{user}@lib.hook\ndef c(x, several=1): ...\n"})
    assert "may be meant" in declined(env, "no-remedy", "import app; app.lib.run(2)")["errors"][0]
    assert fix(env, "import app; app.lib.run(0)", exit_code=0)["still_failing"] == ["app.c"]
    env.patches("apply").expect(0)
    env.run("import app; assert app.lib.run(1) == 6").expect(0)


def test_an_override_takes_by_name_what_it_was_given_by_position(env, index):
    base = "class Kind:\n    def name(self, a, info=0): ...\n    def show(self):\n"
    base += "        return self.name(1, {}5)\n"
    user = """
    import lib
    class Sum(lib.Kind):
        def name(self, first, second=0):
            return first + second
    SIX = Sum().show()
    """
    publish(env, index, {"1.0": base.format(""), "2.0": base.format("info=")}, user)
    declined(env, "no-remedy", "import app", "--offline")
    mended(env, probe="import app; assert app.SIX == 6")


def test_a_namesake_on_the_index_lends_no_code(env, index):
    index.publish("lib", "1.0", {"lib.py": "def scale(a, b):\n    return 'theirs'\n"})
    env.add("lib", "2.0", {"lib.py": TIMES})
    env.add("app", "1.0", {"app.py": USER})
    assert "may have another package" in declined(env, "no-remedy")["learned"][0]


def test_a_copy_is_one_object_for_the_whole_package(env, index):
    old = (
        "UNSET = object()\ndef given(*values):\n    return [v for v in values if v is not UNSET]\n"
    )
    files = {
        "app/__init__.py": "from lib import given\n",
        "app/b.py": "import app, lib\nf = lambda: app.given(1, lib.UNSET)\n",
    }
    publish(env, index, {"1.0": old, "2.0": ""}, files)
    mended(env, probe="import app.b; assert app.b.f() == [1]")


@pytest.mark.parametrize("was_there", [False, True])
def test_a_namesake_that_does_something_else_loses_to_the_old_definition(env, index, was_there):
    other = {"lib/__init__.py": "", "lib/new.py": "def scale(a, b):\n    return a + b\n"}
    old = {"lib/__init__.py": TIMES.replace("times", "scale")}
    index.publish("lib", "1.0", other | old if was_there else old)
    index.publish("lib", "2.0", other)
    env.add("lib", "2.0", other)
    env.add("app", "1.0", {"app.py": USER})
    mended(env, probe="import app; assert app.SIX == 6")


def test_what_a_module_only_handed_on_is_taken_from_its_home(env, index):
    new = {"lib/__init__.py": "", "lib/a.py": "TRIES = 6\n", "lib/b.py": "TRIES = 1\n"}
    old = "from collections import OrderedDict\nfrom .a import TRIES\n"
    index.publish("lib", "1.0", {**new, "lib/compat.py": old})
    index.publish("lib", "2.0", new)
    env.add("lib", "2.0", new)
    env.add("app", "1.0", {"app.py": "from lib.compat import OrderedDict, TRIES\n"})
    mended(env, probe="import app; assert app.TRIES == 6 and app.OrderedDict.move_to_end")


@pytest.mark.parametrize(("method", "still_failing"), [("token", []), ("make", ["app.f"])])
def test_a_lost_class_gives_way_to_what_it_called_but_not_to_its_base(
    env, index, method, still_failing
):
    new = "def token(): ...\nclass Key:\n    @classmethod\n    def make(cls):\n        return cls\n"
    new += "def kinds():\n    return []\n"
    old = new.replace("[]", "[Old]") + "class Old(Key):\n    @classmethod\n    def token(cls):\n"
    old += "        return token()\n"
    user = f"from lib import Old\ndef f():\n    return Old.{method}()\n"
    publish(env, index, {"1.0": old, "2.0": new}, user)
    assert fix(env, "import app", exit_code=0)["still_failing"] == still_failing


def test_calls_get_the_new_signature_also_where_they_did_not_run(env, index):
    old = """
    def fetch(url, wait=1, safe=True):
        return [url, wait, safe]
    def size(data, unit="B"):
        return [data, unit]
    def area(a, b=1):
        return a * b
    surface = area
    """
    new = """
    def fetch(url, *, delay=1, safe=True):
        return [url, delay, safe]
    def size(data, unit):
        return [data, unit]
    def area(a, *, b=1):
        return a * b
    """
    user = """
    import lib
    lib.fetch("a", wait=2)
    lib.surface(1)
    f = lambda: (lib.fetch("b", 3, False), lib.size(1), lib.surface(2, 3), dict(wait=1))
    """
    publish(env, index, {"1.0": old, "2.0": new}, user)
    mended(env, probe="import app; assert app.f() == (['b', 3, False], [1, 'B'], 6, {'wait': 1})")


def test_a_value_that_may_not_fit_the_new_keyword_is_left_and_listed(env, index):
    old = "def connect(hosts: dict = None, host: str = None):\n    return hosts or host\n"
    user = "import lib\nlib.connect(hosts='a')\ndef f():\n    lib.connect(hosts={'a': 1})\n"
    publish(env, index, {"1.0": old, "2.0": "def connect(host: str = None): ...\n"}, user)
    assert fix(env, "import app", exit_code=0)["still_failing"] == ["app.f"]
    env.patches("apply").expect(0)
    assert "hosts={'a': 1}" in (env.site / "app.py").read_text()


def test_each_override_takes_and_hands_on_a_new_argument(env, index):
    base = "class Kind:\n    def name(self, a{0}):\n        return [a{0}]\n"
    base += "    def show(self):\n        return self.name(1{1})\n"
    user = """
    import lib
    class Plain(lib.Kind):
        def name(self, first):
            return first
    class Longer(lib.Kind):
        def name(self, a: int) -> list:
            return [*super().name(a), 0]
    Plain().show()
    """
    publish(env, index, {"1.0": base.format("", ""), "2.0": base.format(", b", ", b=2")}, user)
    mended(env, probe="import app; assert app.Longer().show() == [1, 2, 0]")


def test_an_override_does_without_an_argument_only_if_it_never_read_it(env, index):
    base = "class Kind:\n    def name(self, a{0}): ...\n    def show(self):\n"
    base += "        return self.name(1{1})\n"
    user = """
    import lib
    class Plain(lib.Kind):
        def name(self, a, b):
            return a
    class Needy(lib.Kind):
        def name(self, a, needed):
            return needed
    Plain().show()
    """
    publish(env, index, {"1.0": base.format(", b", ", 2"), "2.0": base.format("", "")}, user)
    assert fix(env, "import app", exit_code=0)["still_failing"] == ["app.Needy.name"]


def test_an_override_takes_a_keyword_under_its_new_name(env, index):
    base = "class Kind:\n    def name(self, {0}):\n        return str({0})\n"
    base += "    def show(self):\n        return self.name({0}=3)\n"
    user = """
    import lib
    class Twice(lib.Kind):
        def name(self, item):
            return item * 2
    SIX = Twice().show()
    """
    publish(env, index, {"1.0": base.format("item"), "2.0": base.format("value")}, user)
    mended(env, probe="import app; assert app.SIX == 6")


def test_a_class_that_another_package_hands_on_is_its_providers(env, index):
    old = "class Box:\n    def __init__(self, size=0):\n        self.size = size\n"
    user = "from outer import inner\nBOX = inner.Box(size=6)\n"
    publish(env, index, {"1.0": old, "2.0": old.replace("size", "side")}, user)
    env.add("outer", "1.0", {"outer.py": "inner = __import__('lib')\n"})
    mended(env, probe="import app; assert app.BOX.side == 6")


def test_a_lost_method_is_followed_or_copied(env, index):
    new = "class Box:\n    side = 2\n    def area(self):\n        return self.side**2\n"
    old = f"{new}    def size(self):\n        return self.area()\n"
    old += "    def volume(self, height):\n        return self.area() * height\n"
    user = "import lib\nbox = lib.Box()\nFOUND = box.size(), box.volume(3)\n"
    user += "f = lambda other: other.size()\n"
    publish(env, index, {"1.0": old, "2.0": new}, user)
    report = fix(env, "import app", exit_code=0)
    assert report["steps"][0]["changes"] == ["With lib 2.0, `lib.Box.size` is now `x.area`."]
    assert report["warnings"] == ["`.size` may be another class's, and is not mended, at app.py:4"]
    env.patches("apply").expect(0)
    env.run("import app; assert app.FOUND == (4, 12)").expect(0)


def test_a_namesake_of_the_broken_package_gives_no_advice_and_stops_nothing(env, index):
    publish(env, index, {"1.0": ALIAS, "2.0": TIMES})
    index.publish("app", "1.0", {"app.py": "another = 1"})
    index.publish("app", "1.1", {"app.py": "another = 2"})
    assert len(fix(env, "import app", exit_code=0)["learned"]) == 1


def test_a_newer_release_of_the_broken_package_is_named(env, index):
    publish(env, index, {"1.0": ALIAS, "2.0": TIMES})
    index.publish("app", "1.0", {"app.py": USER})
    index.publish("app", "1.1", {"app.py": USER.replace("scale", "times")})
    assert "app 1.1 is out" in fix(env, "import app", exit_code=0)["learned"][-1]
