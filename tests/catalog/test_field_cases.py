"""Fixes from public Dockerfiles and bug reports, each on the real package."""

import json
from dataclasses import dataclass

import pytest

from support.environments import Env, run
from support.rewrites import edit

pytestmark = pytest.mark.slow

REQUESTS = "requests==2.32.3 urllib3==2.2.3 idna==3.10 certifi==2024.8.30 charset-normalizer==3.4.0"
OAUTH = f"{REQUESTS} oauthlib==3.2.2 requests-oauthlib==1.3.1"


@dataclass
class Case:
    id: str
    """A patch of the catalog, unless the case has its own `edits`."""
    python: str
    pins: str
    """The patched package comes first."""
    probe: str
    edits: tuple = ()


TENACITY_PROBE = """
    import asyncio, tenacity
    from unittest.mock import AsyncMock
    assert asyncio.run(tenacity.AsyncRetrying().call(AsyncMock(side_effect=[ValueError, 7]))) == 7
"""
GEOS_PROBE = """
    import importlib, sys, types, django
    geos = sys.modules["django.contrib.gis.geos"] = types.ModuleType("geos")
    geos.__path__ = [django.__path__[0] + "/contrib/gis/geos"]
    libgeos = importlib.import_module("django.contrib.gis.geos.libgeos")
    libgeos.geos_version = lambda: b"3.8.0-CAPI-1.13.1 "
    assert libgeos.geos_version_info()["version"] == "3.8.0"
"""
NATIVE_CALL = """
async def call(self, fn, *args, **kwargs):
    self.begin(fn)
    state = RetryCallState(self, fn, args, kwargs)
    while isinstance(step := self.iter(retry_state=state), DoAttempt | DoSleep):
        if isinstance(step, DoSleep):
            state.prepare_for_next_attempt()
            await self.sleep(step)
            continue
        try:
            state.set_result(await fn(*args, **kwargs))
        except BaseException:
            state.set_exception(sys.exc_info())
    return step
"""
CONTENT_MATH = """\
from .string import String


class ContentMath(String):
    DTYPE = "contentmath"
"""

CASES = [
    Case(
        "python-pptx/import-collections-abc",
        "3.10",
        "python-pptx==0.6.21 lxml==5.3.0 pillow==10.4.0 XlsxWriter==3.2.0",
        "from pptx import Presentation; assert len(Presentation().slides) == 0",
    ),
    Case(
        "multitasking/postpone-annotations",
        "3.8",
        "multitasking==0.0.12",
        "import multitasking; assert callable(multitasking.task)",
    ),
    Case(
        "tweepy/defer-imghdr",
        "3.13",
        f"tweepy==4.14.0 {OAUTH}",
        """
        import inspect, tweepy
        upload = inspect.unwrap(tweepy.API.media_upload)
        assert "imghdr" in upload.__code__.co_varnames and upload.__doc__
        """,
    ),
    Case(
        "pysftp-guard",
        "3.11",
        "pysftp==0.2.9 paramiko==4.0.0 cryptography==43.0.3 cffi==1.17.1 pycparser==2.22 "
        "bcrypt==4.2.0 PyNaCl==1.5.0 invoke==2.2.0",
        """
        import paramiko, pysftp
        assert pysftp.RSAKey is paramiko.RSAKey and pysftp.AgentKey is paramiko.AgentKey
        assert pysftp.DSSKey is None
        """,
        (edit("guard-import", "pysftp/__init__.py", module="paramiko", names="DSSKey"),),
    ),
    Case(
        "flask-uploads/werkzeug-imports",
        "3.11",
        "Flask-Uploads==0.2.1 Flask==3.0.3 Werkzeug==3.0.6 Jinja2==3.1.4 MarkupSafe==2.1.5 "
        "itsdangerous==2.2.0 click==8.1.7 blinker==1.8.2",
        "import flask_uploads as u; assert u.secure_filename('a b') == 'a_b' and u.FileStorage",
    ),
    Case(
        "kafka-python/builtin-range",
        "3.12",
        "kafka-python==2.0.2",
        "from kafka import codec; assert codec.gzip_decode(codec.gzip_encode(b'x')) == b'x'",
    ),
    Case(
        "frozendict/collections-abc",
        "3.10",
        "frozendict==1.2",
        """
        from frozendict import frozendict
        assert frozendict(a=1)["a"] == 1 and "`collections.Mapping`" in frozendict.__doc__
        """,
    ),
    Case(
        "transforms3d/builtin-float",
        "3.11",
        "transforms3d==0.3.1 numpy==1.26.4",
        """
        import numpy as np
        from transforms3d import axangles, euler, reflections, zooms
        axangles.mat2axangle(np.eye(3))
        euler.mat2euler(np.eye(3))
        reflections.rfnorm2mat([1, 0, 0])
        zooms.mat2zfdir(np.eye(3) * 2)
        """,
    ),
    Case(
        "passlib/bcrypt-version",
        "3.12",
        "passlib==1.7.4 bcrypt==4.2.0",
        """
        import io, logging
        logging.basicConfig(stream=(log := io.StringIO()))
        from passlib.hash import bcrypt
        bcrypt.using(rounds=4).hash("x")
        assert "error reading bcrypt version" not in log.getvalue()
        """,
    ),
    Case(
        "pytube-default-client",
        "3.11",
        "pytube==15.0.0",
        """
        from pytube.innertube import InnerTube
        assert InnerTube().context["client"]["clientName"] == "WEB"
        assert InnerTube("ANDROID_MUSIC").context["client"]["clientName"] == "ANDROID_MUSIC"
        """,
        (
            edit(
                "change-default",
                "pytube/innertube.py",
                within="InnerTube.__init__",
                name="client",
                value="'WEB'",
            ),
        ),
    ),
    Case(
        "percy/retry-allowed-methods",
        "3.11",
        f"percy==2.0.2 {REQUESTS}",
        """
        from percy.connection import Connection
        session = Connection.__new__(Connection)._requests_retry_session(method_whitelist=["GET"])
        assert session.adapters["https://"].max_retries.allowed_methods == ["GET"]
        """,
    ),
    Case("tenacity/native-coroutine", "3.11", "tenacity==5.1.5 six==1.16.0", TENACITY_PROBE),
    Case(
        "tenacity-whole-method",
        "3.11",
        "tenacity==5.1.5 six==1.16.0",
        TENACITY_PROBE,
        (
            edit(
                "replace-definition",
                "tenacity/_asyncio.py",
                name="AsyncRetrying.call",
                code=NATIVE_CALL,
            ),
        ),
    ),
    Case(
        "wikibaseintegrator-new-module",
        "3.11",
        f"wikibaseintegrator==0.12.4 {OAUTH} backoff==2.2.1 mwoauth==0.3.8 PyJWT==2.9.0 "
        "ujson==5.10.0 six==1.16.0",
        """
        from wikibaseintegrator import datatypes
        assert datatypes.ContentMath.DTYPE == "contentmath"
        text = open(datatypes.__file__, "rb").read()
        assert text.endswith(b"import ContentMath\\r\\n")
        assert text.count(b"\\n") == text.count(b"\\r")
        """,
        (
            {
                "op": "write-file",
                "path": "wikibaseintegrator/datatypes/contentmath.py",
                "content": CONTENT_MATH,
            },
            edit(
                "add-import",
                "wikibaseintegrator/datatypes/__init__.py",
                code="from .contentmath import ContentMath",
                at="end",
            ),
        ),
    ),
    Case("django/geos-version", "3.8", "Django==1.11.29 pytz==2024.2", GEOS_PROBE),
    Case(
        "django/admin-generator-comma",
        "3.8",
        "Django==1.11.16 pytz==2024.2",
        "import django.contrib.admin.widgets",
    ),
    Case(
        "audiotools-any-protobuf",
        "3.11",
        "descript-audiotools==0.7.2 protobuf==4.25.5 packaging==24.1",
        """
        from importlib.metadata import requires, version
        from packaging.requirements import Requirement
        needs = {one.name: one for one in map(Requirement, requires("descript-audiotools"))}
        assert version("protobuf") in needs["protobuf"].specifier
        """,
        ({"op": "change-requirement", "name": "protobuf", "specifier": ">=3.9.2"},),
    ),
]


def prove(env, probe, *selection):
    """The probe fails, passes once patched, and a revert restores every byte."""
    original = env.snapshot()
    assert env.run(probe).code != 0
    applied = env.patches("apply", "--json", *selection).expect(0)
    assert [state for state in applied.states.values() if state != "skipped"] == ["applied"]
    assert json.loads(applied.out)["warnings"] == []
    env.run(probe).expect(0)
    patched = env.snapshot()
    env.patches("apply", "--no-checks", *selection).expect(0)
    assert env.snapshot() == patched != original
    env.patches("revert", *selection).expect(0)
    assert env.snapshot() == original


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)
def test_field_case(tmp_path, case):
    env = Env(tmp_path, case.python)
    env.install(*case.pins.split())
    package, version = case.pins.split()[0].split("==")
    if case.edits:
        env.patch(case.id, *case.edits, package=package, versions=version)
    prove(env, case.probe, *[case.id] if case.edits else ["--catalog", case.id])


def test_a_diff_from_diff_u(tmp_path):
    env = Env(tmp_path, "3.8")
    env.install("Django==1.11.29", "pytz==2024.2")
    path = "django/contrib/gis/geos/libgeos.py"
    old = (env.site / path).read_text()
    for side, text in {"a": old, "b": old.replace(".decode()", ".decode().split(' ')[0]")}.items():
        (tmp_path / side / path).parent.mkdir(parents=True)
        (tmp_path / side / path).write_text(text)
    file = env.patch("geos", {"op": "apply-diff", "source": "geos.diff"}, package="Django")
    diff = run("diff", "-u", f"a/{path}", f"b/{path}", cwd=tmp_path).expect(1)
    file.with_suffix(".diff").write_text(diff.out)
    prove(env, GEOS_PROBE)


def test_patches_for_one_package_apply_together(tmp_path):
    env = Env(tmp_path, "3.8")
    env.install("Django==1.11.16", "pytz==2024.2")
    states = env.patches("apply", "--catalog", "--json").expect(0).states
    assert states["django/geos-version"] == states["django/admin-generator-comma"] == "applied"
    env.patches("revert", "--catalog", "django/admin-generator-comma").expect(0)
    env.run(GEOS_PROBE).expect(0)


@pytest.mark.parametrize(
    ("python", "pins", "patch_id"),
    [
        ("3.12", "kafka-python==2.0.3", "kafka-python/builtin-range"),
        ("3.11", "kafka-python==2.0.2", "kafka-python/builtin-range"),
        ("3.12", "passlib==1.7.4 bcrypt==4.0.1", "passlib/bcrypt-version"),
        ("3.11", "tenacity==6.1.0 six==1.16.0", "tenacity/native-coroutine"),
    ],
)
def test_gates_skip_what_works_unpatched(tmp_path, python, pins, patch_id):
    env = Env(tmp_path, python)
    env.install(*pins.split())
    env.run(next(case.probe for case in CASES if case.id == patch_id)).expect(0)
    assert env.states("--catalog", patch_id) == {patch_id: "skipped"}
