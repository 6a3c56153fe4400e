"""Runs each entry of the table: the old form on old releases, and the new form on new ones."""

import json
import re
from pathlib import Path

import pytest

from hatch_patches.diagnose.fix.evidence import table
from hatch_patches.patchfiles.document import read_document
from support.environments import Env, python, run
from support.pythons import find_python
from support.replacements import CALLS, INPUTS, KEYWORDS, METHODS, NAMES

pytestmark = pytest.mark.xdist_group("table")

OLDEST = """
matplotlib==3.0.3 numpy==1.16.6 pandas==0.25.3 pillow==6.2.2 scikit-learn==0.21.3 scipy==1.2.3
flask==0.12.5 flask-wtf==0.14.3 itsdangerous==1.1.0 jinja2==2.11.3 markupsafe==1.1.1
werkzeug==0.16.1 wtforms==2.3.3
"""
OLD = """
django==2.2.28 importlib-metadata==4.13.0 importlib-resources==6.4.5 itsdangerous==2.0.1
jinja2==3.0.3 markupsafe==2.0.1 marshmallow==3.20.2 matplotlib==3.5.3 numpy==1.22.4 pandas==1.3.5
pillow==9.5.0 pydantic==1.10.13 pyyaml==5.4.1 scikit-learn==1.1.3 scipy==1.8.1 setuptools==69.5.1
six==1.16.0 sqlalchemy==1.4.54 tomli==2.0.1 typing-extensions==4.12.2 urllib3==1.26.18
wtforms==2.3.3 cryptography==3.3.2 flask==2.0.3
"""
NEW = """
django==5.1.4 flask-wtf==1.2.2 importlib-metadata==8.5.0 marshmallow==4.0.0 matplotlib==3.10.0
numpy==2.2.1 pandas==2.2.3 pillow==11.0.0 pydantic==2.10.4 pyyaml==6.0.2 scikit-learn==1.6.0
scipy==1.14.1 sqlalchemy==2.0.36 urllib3==2.3.0 wtforms==3.2.1
"""
ENVIRONMENTS = {"oldest": ("3.7", OLDEST), "old": ("3.8", OLD), "new": ("3.13", NEW)}
BARE = ("2.7", "3.6", "3.11")
# Prints the value of each expression in a file. A dotted name imports what it needs.
EVALUATE = r"""
import importlib, itertools, json, re, sys, warnings
if sys.version_info >= (3, 13):
    import numpy
    numpy.set_printoptions(legacy="1.25")
warnings.simplefilter("ignore")

def each(function, *lists):
    def result(arguments):
        try:
            return function(*arguments)
        except Exception:
            return "an error"
    results = [result(arguments) for arguments in itertools.product(*lists)]
    assert any(repr(result) != "'an error'" for result in results), function(*next(zip(*lists)))
    return results

def value(code):
    names = dict(eval(inputs), __name__="example", each=each)
    for parts in (name.split(".") for name in re.findall(r"(?<![\w.'])[A-Za-z_][\w.]*", code)):
        try:
            for end in range(1, len(parts) + 1):
                importlib.import_module(".".join(parts[:end]))
                names[parts[0]] = sys.modules[parts[0]]
        except (ImportError, ValueError):
            pass
    try:
        for name in set(re.findall(r"\b_\w+", code)) & set(stand_ins):
            exec(stand_ins[name], names)
        result = eval(code, names)
    except Exception as error:
        return "fails: " + repr(error)
    return getattr(result, "__name__", None) or repr(result)

with open("codes.json") as file:
    stand_ins, inputs, codes = json.load(file)
print(json.dumps({code: value(code) for code in codes}))
"""


SIDES = ("old", "new")


def filled(use, form):
    form = re.sub(r"\$+(\w+)", lambda hole: use.holes[hole[1]], form)
    return use.code.replace("@", form)


def forms():
    """Each entry, with the two environments, and an expression for each that must agree."""
    for kind, examples in (("names", NAMES), ("methods", METHODS), ("calls", CALLS)):
        for move in table.entries(kind):
            method = f"$X.{move.old.rpartition('.')[2]}"
            old = callee = method if kind == "methods" or "$X" in move.old else move.old
            old += "" if move.arguments is None else f"({move.arguments})"
            if use := examples.get(move.old):
                old, new = (
                    form.replace("*", use.holes.get("NAME", "*")).replace("$CALLEE", callee)
                    for form in (old, move.new)
                )
                old = old.removeprefix("builtins.") if "2.7" in use.sides else old
                yield move, use.sides, use.before or filled(use, old), filled(use, f"({new})")
            else:  # The old release has both names, for one thing.
                yield move, SIDES, f"({old}) == ({move.new})", f"[{move.new}] != []"
    for move in table.entries("interfaces"):
        yield move, SIDES, *(filled(NAMES[move.new], module) for module in (move.old, move.new))
    for move in table.entries("keywords"):
        use = KEYWORDS[f"{move.old}({move.keyword[0]})"]
        yield move, SIDES, *(filled(use, name and f"{name}=$V") for name in move.keyword)


BACKPORTS = [
    g["source"]
    for g in read_document(Path(table.__file__).with_name("replacements.toml"))["group"]
    if g.get("backport")
]
FORMS = [
    (move, list(zip(sides[::-1] if move.evidence in BACKPORTS else sides, codes, strict=True)))
    for move, sides, *codes in forms()
]
STAND_INS = dict(move.stand_in for move, _ in FORMS if move.stand_in[0])


def evaluated(side, interpreter, folder):
    """The value of each expression of one environment, by that and its code."""
    codes = [code for _, pair in FORMS for where, code in pair if where == side]
    (folder / "codes.json").write_text(json.dumps([STAND_INS, repr(INPUTS), codes]))
    ran = run(interpreter, "-c", EVALUATE, cwd=folder, env={"MPLCONFIGDIR": folder})
    return {(side, code): result for code, result in ran.expect(0).json.items()}


@pytest.fixture(scope="module")
def values(tmp_path_factory):
    found = {}
    for side, (version, requirements) in ENVIRONMENTS.items():
        env = Env(tmp_path_factory.mktemp("table"), version)
        env.uv("install", *requirements.split())
        found |= evaluated(side, env.python, env.root)
    return found


def assert_equal_where_run(values):
    wrong = []
    for move, pair in FORMS:
        if all(side in ENVIRONMENTS or (side, code) in values for side, code in pair):
            old, new = map(values.get, pair)
            if old != new or old.startswith("fails"):
                differing = (at for at, letter in enumerate(old) if letter != new[at : at + 1])
                start = max(next(differing, 0) - 60, 0)
                wrong.append(f"{move.old}: {old[start:][:160]}\n  is now {new[start:][:160]}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.slow
def test_each_replacement_gives_what_the_old_form_gave(values):
    assert_equal_where_run(values)


@pytest.mark.slow
@pytest.mark.parametrize("version", BARE)
def test_each_replacement_gives_what_an_old_python_gave(values, tmp_path, version):
    # uv has no builds of the oldest, so not even CI needs them.
    interpreter = find_python(version) or pytest.skip(f"Python {version} is not installed")
    assert_equal_where_run(values | evaluated(version, interpreter, tmp_path))


def test_a_module_lost_its_names_in_the_python_that_the_table_gives():
    for dotted in ("collections.Mapping", "imp.reload", "pipes.quote"):
        first = table.first_python_without(dotted)
        code = "from {} import {}".format(*dotted.split("."))
        for version, status in ((f"3.{int(first[2:]) - 1}", 0), (first, 1)):
            run(python(version), "-I", "-c", code).expect(status)


def test_each_entry_has_a_source_and_no_example_is_stale():
    assert all(move.evidence for move, _ in FORMS)
    keys = {key for m, _ in FORMS for key in (m.old, m.new, f"{m.old}({m.keyword[0]})")}
    assert keys >= {*NAMES, *METHODS, *KEYWORDS, *CALLS}
    assert set(STAND_INS) == set(read_document(Path(table.__file__).with_name("stand_ins.toml")))
