"""Code in the shape of an edit's result makes it `fixed` only if the old code is gone."""

import pytest

from support.planning import plan
from support.rewrites import edit

ITEM = edit("replace-code", find="np.asscalar($X)", with_="$X.item()")
FLOAT = edit("replace-code", find="np.float($X)", with_="float($X)")
SAFE = edit("replace-code", find="yaml.load($X)", with_="yaml.safe_load($X)")
TEXT = edit("replace-text", find="get(url, 'a')", with_="get(url, 'b')")
WEIGHTS = edit("change-argument", call="torch.load", name="weights_only", value="False")
RENAME = edit("change-argument", call="Retry", name="whitelist", rename="allowed")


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
        (WEIGHTS, "import torch, torch as t\nt.load(a)\ntorch.load(b, weights_only=False)"),
        (RENAME, "from u import Retry, Retry as R\nR(whitelist=1)\nRetry(allowed=1)"),
    ],
)
def test_the_old_code_in_another_form_is_drift(change, upstream):
    planned = plan(upstream, change)
    assert planned.state == "drifted"
    assert "in another form" in planned.message and "nearest: " in planned.message


@pytest.mark.parametrize(
    ("change", "upstream"),
    [
        (ITEM, "import numpy as np\nnp.sum(a).item()  # was np.asscalar"),
        (ITEM, "a.item()"),
        (TEXT, "get(url, 'b')\nget(url, 'c')"),
        (FLOAT, "import numpy as np, torch\nfloat(a)\nnp.float64(b)\ntorch.float(c)\nd.float()"),
        (SAFE, "import yaml, json\nyaml.safe_load(a)\njson.load(b)\nyaml.load(c, Loader=L)"),
        (WEIGHTS, "import torch, json\njson.load(a)\ntorch.load(b, weights_only=False)"),
        (RENAME, "from u import Retry, Retry as R\nR(total=1)\nRetry(allowed=1)"),
    ],
)
def test_a_true_fix_stays_fixed(change, upstream):
    assert plan(upstream, change).state == "fixed"
