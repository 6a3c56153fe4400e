"""Runs each entry of the table: the old form on old releases, and the new form on new ones."""

import json
import re
from pathlib import Path

import pytest

from hatch_patches.diagnose.fix.evidence import table
from hatch_patches.patchfiles.document import read_document
from support.environments import Env
from support.replacements import CALLS, KEYWORDS, METHODS, NAMES

OLD = """
attrs==19.1.0 click==8.0.4 django==2.2.28 docutils==0.17.1 flask==2.0.3 httpx==0.25.2
importlib-metadata==4.13.0 importlib-resources==6.4.5 itsdangerous==2.0.1 jinja2==3.0.3
markdown==3.1.1 markupsafe==2.0.1 marshmallow==3.20.2 matplotlib==3.5.3 networkx==2.6.3
numpy==1.22.4 pandas==1.3.5 pillow==9.5.0 pydantic==1.10.13 pyparsing==2.4.7 pyyaml==5.4.1
requests==2.31.0 scikit-learn==1.1.3 scipy==1.8.1 setuptools==69.5.1 six==1.16.0 sqlalchemy==1.4.54
tomli==2.0.1 typing-extensions==4.12.2 urllib3==1.26.18 werkzeug==2.0.3 wtforms==2.3.3
cryptography==3.3.2 pyjwt==1.7.1
"""
NEW = """
attrs==24.3.0 cachelib==0.13.0 click==8.1.8 distro==1.9.0 django==5.1.4 flask-wtf==1.2.2
flask==3.1.0 httpx==0.28.1 importlib-metadata==8.5.0 jinja2==3.1.4 markdown==3.7 markupsafe==3.0.2
marshmallow==4.0.0 matplotlib==3.10.0 networkx==3.4.2 numpy==2.2.1 pandas==2.2.3 pillow==11.0.0
pydantic-settings==2.7.0 pyparsing==3.2.0 pyyaml==6.0.2 requests==2.32.3 scikit-learn==1.6.0
scipy==1.14.1 sqlalchemy==2.0.36 urllib3==2.3.0 werkzeug==3.1.3 wtforms==3.2.1
cryptography==44.0.0 pyjwt==2.10.1
"""
# Prints the value of each expression in a file. A dotted name imports what it needs.
EVALUATE = r"""
import importlib, json, os, re, sys, warnings, django.conf
warnings.simplefilter("ignore")
os.environ["PWD"] = os.getcwd()
loader = ("django.template.loaders.locmem.Loader", {"page": "{{ a }}"})
engine = "django.template.backends.django.DjangoTemplates"
templates = [{"BACKEND": engine, "OPTIONS": {"loaders": [loader]}}]
django.conf.settings.configure(TEMPLATES=templates, STATIC_URL="/static/")
django.setup()

def value(code):
    names = {"__name__": "example"}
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
        return f"fails: {error!r}"
    return getattr(result, "__name__", None) or re.sub(r"np\.\w+\((.*?)\)", r"\1", repr(result))

with open("codes.json") as file:
    stand_ins, codes = json.load(file)
print(json.dumps({code: value(code) for code in codes}))
"""


def filled(use, form):
    form = re.sub(r"\$+(\w+)", lambda hole: use.holes[hole[1]], form)
    return use.code.replace("@", form)


def forms():
    """Each entry, with an old and a new expression that must have one value."""
    for kind, examples in (("names", NAMES), ("methods", METHODS), ("calls", CALLS)):
        moves = list(table.entries(kind))
        for move in [*moves, *filter(None, (move.otherwise for move in moves))]:
            method = f"$X.{move.old.rpartition('.')[2]}"
            old = callee = method if kind == "methods" or "$X" in move.old else move.old
            old += "" if move.arguments is None else f"({move.arguments})"
            if use := examples.get(move.new if move.stand_in[0] in examples else move.old):
                old, new = (
                    form.replace("*", use.holes.get("NAME", "*")).replace("$CALLEE", callee)
                    for form in (old, move.new)
                )
                yield move, use.before or filled(use, old), filled(use, f"({new})")
            else:  # The old release has both names, for one thing.
                yield move, f"({old}) == ({move.new})", f"[{move.new}] != []"
    for move in table.entries("interfaces"):
        yield move, *(filled(NAMES[move.new], module) for module in (move.old, move.new))
    for move in table.entries("keywords"):
        use = KEYWORDS[f"{move.old}({move.arguments})"]
        yield move, filled(use, f"{move.arguments}=$V"), filled(use, move.new and f"{move.new}=$V")


FORMS = list(forms())
STAND_INS = dict(move.stand_in for move, _, _ in FORMS if move.stand_in[0])


@pytest.fixture(scope="module")
def values(tmp_path_factory):
    """The value of each expression on the old releases, and on the new ones."""
    found = []
    for version, requirements, side in (("3.8", OLD, 1), ("3.13", NEW, 2)):
        env = Env(tmp_path_factory.mktemp("table"), version)
        env.uv("install", *requirements.split())
        codes = [form[3 - side if form[0].is_backport else side] for form in FORMS]
        (env.prefix / "codes.json").write_text(json.dumps([STAND_INS, codes]))
        found.append(env.run(EVALUATE, {"MPLCONFIGDIR": env.root}).expect(0).json)
    return found


@pytest.mark.slow
def test_each_replacement_gives_what_the_old_form_gave(values):
    wrong = {}
    for move, old, new in FORMS:
        had_it, lacks_it = reversed(values) if move.is_backport else values
        if had_it[old] != lacks_it[new] or had_it[old].startswith("fails"):
            wrong[move.old] = had_it[old], lacks_it[new]
    assert not wrong, "\n".join(map(str, wrong.items()))


def test_each_entry_has_a_source_and_no_example_is_stale():
    assert all(move.evidence for move, _, _ in FORMS)
    keys = {key for m, _, _ in FORMS for key in (m.old, m.new, f"{m.old}({m.arguments})")}
    assert keys >= {*NAMES, *METHODS, *KEYWORDS, *CALLS}
    assert set(STAND_INS) == set(read_document(Path(table.__file__).with_name("stand_ins.toml")))
