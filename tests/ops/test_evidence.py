"""Code in the shape of an edit's result makes it `fixed` only in the very place."""

from textwrap import indent

import pytest

from support.planning import plan
from support.rewrites import edit

ITEM = edit("replace-code", find="np.asscalar($X)", with_="$X.item()")
FLOAT = edit("replace-code", find="np.float($X)", with_="float($X)")
SAFE = edit("replace-code", find="yaml.load($X)", with_="yaml.safe_load($X)")
TEXT = edit("replace-text", find="get(url, 'a')", with_="get(url, 'b')")
VERIFY = edit("replace-text", find="verify=False)", with_="verify=True)")
LOAD = edit("replace-text", find="yaml.load(", with_="yaml.safe_load(")
POOL = edit("replace-code", find="old.Pool($X)", with_="new.Pool($X)")
WEIGHTS = edit("change-argument", call="torch.load", name="weights_only", value="False")
WAIT = edit("replace-code", find="get($X)", with_="get($X, timeout=5)")
RENAME = edit("change-argument", call="Retry", name="whitelist", rename="allowed")


def pinned(body, change):
    return plan(f"def place():\n{indent(body, '    ')}", change | {"within": "place"})


@pytest.mark.parametrize(
    ("change", "upstream"),
    [
        (ITEM, "import numpy\nnumpy.asscalar(a)\nb.item()"),
        (ITEM, "from numpy import asscalar as one\none(a)\nb.item()"),
        (ITEM, "import numpy as np\nnp.asscalar(a=a)\nb.item()"),
        (ITEM, "import numpy as np\nmap(np.asscalar, a)\nb.item()"),
        (ITEM, "import numpy as np\ngetattr(np, 'asscalar')(a)\nb.item()"),
        (ITEM, {"mod.py": "b.item()", "moved.py": "np.asscalar(a)"}),
        (FLOAT, "import numpy\nnumpy.float(a)\nfloat('nan')"),
        (FLOAT, "import numpy as np\nto = np.float\nto(a)\nfloat('nan')"),
        (FLOAT, "from numpy import float\nfloat(a)"),
        (FLOAT | {"count": 2}, "import np\nnp.float(a)\nimport np as n\nn.float(b)\nfloat(c)"),
        (TEXT, "get(url, \"a\")\nget(url, 'b')"),
        (SAFE, "import yaml\nfrom yaml import load\nload(a)\nyaml.safe_load(b)"),
        (SAFE, "yaml.load(stream=a)\nyaml.safe_load(b)"),
        (SAFE, "map(yaml.load, a)\nyaml.safe_load(b)"),
        (FLOAT, "getattr(np, 'float')(a)\nfloat('nan')"),
        (FLOAT, "np.float(x=a)\nfloat('nan')"),
        (SAFE, {"mod.py": "from a import f\nyaml.safe_load(b)", "a.py": "def f(): yaml.load(a)"}),
        (ITEM, {"mod.py": "from a import f\nb.item()", "a.py": "from numpy import asscalar as f"}),
        (SAFE, "yaml.load(a, Loader=L)\nyaml.safe_load(b)"),
        (WAIT, "get(a, headers=h)\nget(b, timeout=5)"),
        (WAIT | {"count": 2}, "get(a, headers=h)\nget(b, timeout=5)\nget(c)"),
        (VERIFY, "get(a, verify = False\n)\nput(b, verify=True)"),
        (LOAD, "import yaml, yaml as y\ny.load(a)\nyaml.safe_load(b)"),
        (WEIGHTS, "import torch, torch as t\nt.load(a)\ntorch.load(b, weights_only=False)"),
        (RENAME, "from u import Retry, Retry as R\nR(whitelist=1)\nRetry(allowed=1)"),
    ],
)
def test_the_old_code_in_another_form_is_drift(change, upstream):
    planned = plan(upstream, change)
    assert planned.state == "drifted"
    assert "patches update" in planned.message
    if change["op"] != "replace-text" and isinstance(upstream, str):
        assert pinned(upstream, change).state == "drifted"


@pytest.mark.parametrize(
    ("change", "upstream"),
    [
        (ITEM, "import numpy as np\nnp.sum(a).item()  # was np.asscalar"),
        (ITEM, "a.item()"),
        (TEXT, "get(url, 'b')\nget(url, 'c')"),
        (FLOAT, "import numpy as np, torch\nfloat(a)\nnp.float64(b)\ntorch.float(c)\nd.float()"),
        (SAFE, "import yaml, json\nyaml.safe_load(a)\njson.load(b)\nyaml.load(c, Loader=L)"),
        (SAFE, {"mod.py": "import a\nyaml.safe_load(b)", "a.py": "def f(): yaml.load(a)"}),
        (POOL, "new.Pool(4)\nclass Mine(old.Pool): pass"),
        (VERIFY, "put(b, verify=True)  # Was verify = False)"),
        (LOAD, "a = '#' + yaml.safe_load(b)"),
        (WEIGHTS, "import torch, json\njson.load(a)\ntorch.load(b, weights_only=False)"),
        (RENAME, "from u import Retry, Retry as R\nR(total=1)\nRetry(allowed=1)"),
    ],
)
def test_a_result_that_nothing_pins_stops_and_says_where_it_is(change, upstream):
    planned = plan(upstream, change)
    assert (planned.state, planned.codes) == ("drifted", ["seems-fixed"])
    for words in ("seems to have the result, at mod.py:", "`patches update`", "`fixed-in`"):
        assert words in planned.message
    assert plan(upstream, change, if_gone="skip").state == "fixed"


@pytest.mark.parametrize(
    ("change", "upstream"),
    [
        (ITEM, "np.sum(a).item()  # was np.asscalar"),
        (FLOAT, "float(a)\nnp.float64(b)"),
        (SAFE, "yaml.safe_load(a)\nyaml.dump(b)"),
        (WAIT, "get(a, timeout=5)"),
        (WEIGHTS, "torch.load(b, weights_only=False)"),
        (RENAME, "Retry(allowed=1)\nRetry(total=1)"),
    ],
)
def test_a_true_fix_in_the_pinned_place_is_fixed(change, upstream):
    assert pinned(upstream, change).state == "fixed"


@pytest.mark.parametrize(
    ("change", "body"),
    [
        (edit("replace-code", find="f($X)", with_="str(f($X))"), "str(f(a)), f(b, 1)"),
        (edit("replace-code", find="t = 5", with_="t = 60"), "if a: t = 60\nelse: t = 6"),
        (RENAME, "Retry(allowed=2), Retry(**{'whitelist': 1})"),
    ],
)
def test_within_pins_nothing_while_the_old_code_may_be_there(change, body):
    assert pinned(body, change).codes == ["seems-fixed"]


def test_a_target_is_not_gone_because_within_is_mistyped():
    change = FLOAT | {"within": "plaec"}
    assert plan("def place(): np.float(a)", change, if_gone="skip").state == "drifted"
    assert plan("def place(): ...", change, if_gone="skip").state == "fixed"


def test_a_pinned_place_that_is_partly_fixed_gets_the_rest():
    planned = pinned("float(a)\nnp.float(b)", FLOAT | {"count": 2})
    assert planned.text() == "def place():\n    float(a)\n    float(b)"


@pytest.mark.parametrize(
    "upstream", ['def f():\n    """See yaml.safe_load()."""', "other(a)  # Not yaml.safe_load(a)"]
)
def test_a_mention_in_prose_is_no_evidence(upstream):
    assert plan(upstream, LOAD).state == "drifted"
