"""What counts as evidence that a name has moved, and what does not."""

import pytest

from support.fixing import declined, mended

pytestmark = pytest.mark.slow(offline=True)

USER = {"app.py": "from lib.old import scale_by\nSIX = scale_by(2, 3)\n"}
SCALE = "def scale_by(value, factor):\n    return value * factor\n"
PROBE = "import app; assert app.SIX == 6"


def install(env, library, user=USER):
    env.add("lib", "2.0", {"lib/__init__.py": "", "lib/old.py": "", **library})
    env.add("app", "1.0", user)


def install_after(env, index, former, library, user=USER):
    """With the release before it on the index."""
    for version, files in (("1.0", former), ("2.0", library)):
        index.publish("lib", version, {"lib/__init__.py": "", "lib/old.py": "", **files})
    install(env, library, user)


@pytest.mark.parametrize(
    "library",
    [
        {"lib/old.py": SCALE.replace("scale_by", "scale_bye")},
        {"lib/new.py": "class Shape:\n    def scale_by(self, factor): ...\n"},
        {"lib/new.py": "def scale_by(shape): ...\n"},
        {"lib/new.py": "scale_by = 2\n"},
        {"lib/tests/helpers.py": SCALE},
        {"lib/_vendor/other.py": SCALE},
        {
            "lib/old.py": "def add(): ...\ndef sub(): ...\n",
            "lib/masked.py": f"def add(): ...\ndef sub(): ...\n{SCALE}",
        },
    ],
    ids=["spelling", "method", "signature", "value", "test", "vendored", "parallel-module"],
)
def test_a_lookalike_is_no_evidence(env, library):
    install(env, library)
    env.add("other", "1.0", {"other.py": SCALE})
    declined(env, "no-remedy")


@pytest.mark.parametrize(
    ("library", "use", "why"),
    [
        ("def Shape():\n    raise RuntimeError('Shape was removed')", "Shape()", "raise an error"),
        ("class Shape:\n    def draw(self): ...", "Shape().area()", "`area` of an instance"),
        ("class Shape:\n    def draw(self): ...", "s = Shape(); s.area()", "`area` of an instance"),
    ],
)
def test_a_namesake_that_fails_only_in_code_that_did_not_run(env, library, use, why):
    user = {"app.py": f"from lib.old import Shape\nALL = [Shape]\ndef f():\n    {use}\n"}
    install(env, {"lib/new.py": library}, user)
    assert why in declined(env, "no-remedy")["errors"][0]


@pytest.mark.parametrize(
    "body", ["def __init__(self): self.area = 1", "def __getattr__(self, name): return 1"]
)
def test_an_instance_may_have_more_than_its_class(env, body):
    user = {"app.py": "from lib.old import Shape\ndef f():\n    return Shape().area\n"}
    install(env, {"lib/new.py": f"class Shape:\n    {body}\n"}, user)
    mended(env, probe="import app; assert app.f() == 1")


def test_a_monkey_patch_is_not_left_without_effect(env):
    user = {"app.py": "import lib.old\nplain = lib.old.scale_by\nlib.old.scale_by = print\n"}
    install(env, {"lib/new.py": SCALE}, user)
    assert "it assigns to lib.old.scale_by" in declined(env, "no-remedy")["errors"][0]


def test_a_name_that_fails_in_an_except_clause(env):
    user = """
    import lib.errors
    try:
        lib.errors.fail()
    except KeyError:
        pass
    except lib.ShapeError:
        SIX = 6
    """
    errors = "class ShapeError(Exception): ...\ndef fail(): raise ShapeError\n"
    install(env, {"lib/errors.py": errors}, {"app.py": user})
    mended(env, probe=PROBE)


def test_a_constant_that_the_package_itself_offers(env):
    library = {"lib/constants.py": "SIX = 6\n", "lib/__init__.py": "from .constants import SIX\n"}
    install(env, library, {"app.py": "from lib.old import SIX\n"})
    mended(env, probe=PROBE)


def test_a_common_word_is_no_evidence(env):
    user = {"app.py": "from lib.old import parse\nparse('1')\n"}
    install(env, {"lib/dates.py": "def parse(text): ...\n"}, user)
    assert "too common a name" in declined(env, "no-remedy")["errors"][0]


def test_two_candidates_are_shown_and_nothing_is_deferred(env):
    user = {"app.py": "from lib.old import scale_by\ndef f():\n    return scale_by(2, 3)\n"}
    install(env, {"lib/a.py": SCALE, "lib/b.py": SCALE}, user)
    assert declined(env, "ambiguous")["candidates"] == ["lib.a.scale_by", "lib.b.scale_by"]


def test_two_names_of_one_thing_give_the_public_one(env):
    install(env, {"lib/_impl.py": SCALE, "lib/__init__.py": "from ._impl import *\n"})
    (patch,) = mended(env, probe=PROBE)
    assert patch["edit"][0]["with"] == "from lib import scale_by"


def test_a_name_is_found_behind_a_lazy_module(env):
    lazy = """
    _NAMES = {"scale_by": "times"}
    def __getattr__(name):
        if name in _NAMES:
            from lib import _impl
            return getattr(_impl, _NAMES[name])
        raise AttributeError(name)
    """
    install(env, {"lib/new/__init__.py": lazy, "lib/_impl.py": SCALE.replace("scale_by", "times")})
    (patch,) = mended(env, probe=PROBE)
    assert patch["edit"][0]["with"] == "from lib.new import scale_by"


@pytest.mark.parametrize("kind", ["AttributeError", "ImportError"])
@pytest.mark.parametrize(
    "message",
    ["`scale_by` was removed. Use `lib.times` instead.", "'scale_by' has been renamed to 'times'"],
)
def test_the_providers_error_names_the_replacement(env, kind, message):
    old = f"""
    def __getattr__(name):
        raise {kind}({message!r}) if name == "scale_by" else AttributeError(name)
    """
    install(env, {"lib/old.py": old, "lib/__init__.py": SCALE.replace("scale_by", "times")})
    mended(env, probe=PROBE)


def test_a_docstring_is_no_evidence_and_the_old_definition_is(env, index):
    new = 'def times(a, b):\n    "Replaces ``scale_by``."\n    return a * b\n'
    install_after(env, index, {"lib/old.py": SCALE}, {"lib/new.py": new})
    declined(env, "no-remedy", "import app", "--offline")
    mended(env, probe=PROBE)


def test_a_module_made_private_wins_over_a_namesake(env):
    user = {"app.py": "from lib.tools import scale_by\nSIX = scale_by(2, 3)\n"}
    install(env, {"lib/_tools.py": SCALE, "lib/new.py": SCALE.replace("*", "+")}, user)
    mended(env, probe=PROBE)


def test_a_vendored_module_gives_way_to_the_real_one(env, index):
    user = {"app.py": "from lib import tiny\ntiny.A\n"}
    install_after(env, index, {"lib/tiny.py": "from tiny import *\n"}, {}, user)
    assert "tiny" in declined(env, "install-needed")["errors"][0]
    env.add("tiny", "1.0", {"tiny.py": "A = 1\n"})
    (patch,) = mended(env)
    assert patch["when"] == ["lib>=2.0", "tiny"]


@pytest.mark.parametrize(("more", "value"), [("B = C = 0", 1), ("X = Y = 0", 2)])
def test_a_module_was_a_copy_only_if_it_had_most_of_the_real_ones_names(env, index, more, value):
    user = {"app.py": "from lib import tiny\nA = tiny.A\n"}
    install_after(env, index, {"lib/tiny.py": f"A = 2\n{more}\n"}, {}, user)
    env.add("tiny", "1.0", {"tiny.py": "A = 1\nB = C = D = 0\n"})
    mended(env, probe=f"import app; assert app.A == {value}")


def test_a_provider_older_than_required_is_to_be_upgraded(env):
    env.add("lib", "2.0", {"lib/__init__.py": SCALE, "lib/old.py": ""})
    env.add("app", "1.0", USER, requires=["lib>=3"])
    assert "install `lib>=3`" in declined(env, "install-needed")["errors"][0]


def test_a_name_that_has_moved_within_the_package_itself(env):
    files = {"app/__init__.py": "from app.old import scale_by\nSIX = scale_by(2, 3)\n"}
    env.add("app", "1.0", {**files, "app/old.py": "", "app/new.py": SCALE})
    (patch,) = mended(env, probe=PROBE)
    assert "when" not in patch


TIMES = SCALE.replace("scale_by", "times")


@pytest.mark.parametrize(
    "library",
    [
        {"lib/old.py": "raise ImportError('lib.old has moved to lib.new')\n", "lib/new.py": SCALE},
        {
            "lib/old.py": f"{TIMES}def scale_by(*arguments):\n"
            "    raise RuntimeError('scale_by() was removed in 2.0. Use times() instead.')\n"
        },
    ],
    ids=["module", "function"],
)
def test_a_name_that_is_left_only_to_name_its_successor(env, library):
    install(env, library)
    mended(env, probe=PROBE)


def test_an_objects_error_names_its_other_method(env):
    library = """
    class Shape:
        def area(self):
            return 6
        def __getattr__(self, name):
            raise AttributeError(f"`{name}` was removed. Use `area` instead.")
    """
    user = "from lib.old import Shape\nShape().size()\nf = lambda shape: shape.size()\n"
    install(env, {"lib/old.py": library}, {"app.py": user})
    mended(env, probe="import app; assert app.f(app.Shape()) == 6")


def test_a_namesake_of_what_is_said_to_be_gone_is_no_evidence(env):
    old = "def __getattr__(name):\n    raise AttributeError(f'{name} was removed in 2.0')\n"
    install(env, {"lib/old.py": old, "lib/plots.py": SCALE})
    declined(env, "no-remedy")


@pytest.mark.parametrize(
    ("new", "use"),
    [
        ("def size_of(x):\n    return 0, 0, 1, 2\n", "w, h = size_of(1)"),
        ("def size_of(x):\n    return 0, 0, 1, 2\n", "size = size_of(1); w, h = size"),
        ("def size_of(x):\n    return {'w': 1, 'h': 2}\n", "w, h = size_of(1)"),
        ("def size_of(x):\n    return 1, 2\n", "size_of(1)[2]"),
        ("def size_of(x):\n    return 1, 2\n", "size_of(1) - 1"),
        ("async def size_of(x):\n    return 1\n", "return size_of(1) + 1"),
    ],
)
def test_a_result_of_another_shape_in_code_that_has_not_run(env, new, use):
    user = f"import lib.old as old\nold.size_of\ndef f():\n    {use}\n"
    install(env, {"lib/new.py": new}, {"app.py": user.replace("size_of(", "old.size_of(")})
    assert "does not fit: app.py:4" in declined(env, "no-remedy")["errors"][0]


def test_the_name_of_its_module_is_no_evidence_for_a_constant(env):
    user = {"app.py": "from lib.old import MAX_TRIES\nSIX = MAX_TRIES\n"}
    install(env, {"lib/constants.py": "MAX_TRIES = 6\n", "lib/db.py": "MAX_TRIES = 1\n"}, user)
    declined(env, "no-remedy")


@pytest.mark.parametrize("handler", ["pass", "scale_by = None"])
def test_an_import_whose_failure_was_swallowed(env, handler):
    user = f"try:\n    from lib.old import scale_by\nexcept ImportError:\n    {handler}\n"
    install(env, {"lib/new.py": SCALE}, {"app.py": f"{user}SIX = scale_by(2, 3)\n"})
    mended(env, probe=PROBE)


def test_a_name_that_the_provider_only_reads_from_another_package_is_no_evidence(env):
    env.add("other", "1.0", {"other.py": SCALE})
    install(env, {"lib/new.py": "import other\nother.scale_by(1, 2)  # scale_by\n"})
    declined(env, "no-remedy")


def test_the_members_of_a_module_that_is_imported_from_its_package(env, index):
    user = {"app.py": "from lib import geometry\nSIX = geometry.scale_by(2, 3)\n"}
    install_after(env, index, {"lib/geometry.py": SCALE}, {"lib/new.py": SCALE}, user)
    mended(env, probe=PROBE)


@pytest.mark.parametrize(
    ("new", "use"),
    [
        ("class DataSet: ...", "raise old.DataSet()"),
        ("class DataSet: ...", "try: ...\n    except (old.DataSet, OSError): ..."),
        ("class DataSet: ...", "with old.DataSet(): ..."),
        ("def DataSet(): ...", "isinstance(1, (int, old.DataSet))"),
        ("def DataSet(): ...", "old.DataSet['a']"),
        (
            "class DataSet:\n    def __init__(self, colour): ...",
            "class Mine(old.DataSet):\n        def __init__(self): super().__init__(path=1)",
        ),
    ],
)
def test_a_namesake_that_cannot_play_its_role(env, new, use):
    user = f"import lib.old as old\nold.DataSet\ndef f():\n    {use}\n"
    install(env, {"lib/plots.py": new}, {"app.py": user})
    assert "does not fit: app.py" in declined(env, "no-remedy")["errors"][0]


def test_a_candidate_that_cannot_be_imported_still_counts(env):
    install(env, {"lib/a.py": SCALE, "lib/b.py": f"import absent\n{SCALE}"})
    assert declined(env, "ambiguous")["candidates"] == ["lib.a.scale_by", "lib.b.scale_by"]
