"""Deferrals on real packages, which must still do what they did."""

import pytest

from support.programs import deferral

pytestmark = pytest.mark.slow


def test_dpdata_keeps_the_import_that_registers_its_formats(env):
    env.uv("install", "dpdata==0.2.16", "scipy<1.16")
    said = env.patches("why", "dpdata", "scipy", "--write", "patches").expect(1).err
    assert "importing `dpdata.plugins` changes `dpdata.format.Format." in said
    assert not (env.root / "patches").exists()


def test_a_fastapi_route_that_would_answer_422_is_not_deferred(env):
    env.uv("install", "fastapi==0.115.6", "httpx")
    files = {
        "pkg/__init__.py": "",
        "pkg/items.py": "import pydantic\nclass Item(pydantic.BaseModel):\n    size: int",
        "pkg/views.py": "from pkg.items import Item\ndef add(item: Item): return item.size",
        "pkg/app.py": "import fastapi\nfrom pkg import views\napp = fastapi.FastAPI()\n"
        "app.post('/')(views.add)",
    }
    env.add("pkg", "1.0", files)
    post = """
        from fastapi.testclient import TestClient
        from pkg.app import app
        print(TestClient(app).post("/", json={"size": 1}).status_code)
    """
    assert env.run(post).out == "200\n"
    future = {"op": "add-import", "code": "from __future__ import annotations"}
    moved = deferral(files="pkg/views.py", module="pkg.items")
    env.patch("defer", future | {"files": "pkg/views.py"}, moved)
    said = env.patches("apply").expect(1).text
    assert "pkg/app.py:4: `app.post` may evaluate the annotations of `add`" in said
    assert env.run(post).out == "200\n"


def test_monty_stops_loading_its_optional_pandas(env):
    env.uv("install", "--compile-bytecode", "monty==2023.11.3", "pandas==2.2.3")
    found = env.patches("why", "monty.json", "--write", "patches", "--json").expect(0).json
    assert "pandas" in [part["module"] for part in found["parts"] if part["edits"]]
    assert not env.patches("apply", "--json").expect(0).json["warnings"]
    use = """
        import json, sys
        from monty.json import MontyDecoder, MontyEncoder
        assert "pandas" not in sys.modules
        import pandas
        frame = pandas.DataFrame({"a": [1, 2]})
        assert list(json.loads(json.dumps(frame, cls=MontyEncoder), cls=MontyDecoder).a) == [1, 2]
    """
    env.run(use).expect(0)
