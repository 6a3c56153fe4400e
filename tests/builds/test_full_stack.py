"""The Dynamo incident on the whole real stack, as images/dynamo/Dockerfile installs it."""

import os
import re
import shutil

import pytest

from support.environments import REPOSITORY, Env

pytestmark = pytest.mark.slow

DYNAMO = REPOSITORY / "images/dynamo"
PATCH = "ai-dynamo/defer-engine-helpers"


@pytest.mark.skipif(
    not os.environ.get("FULL_STACK"), reason="it installs 8 GB: set FULL_STACK=1 to run it"
)
def test_the_real_worker_imports_once_it_is_patched(tmp_path, request):
    env = Env(tmp_path, "3.12")
    request.addfinalizer(lambda: shutil.rmtree(env.prefix))
    env.uv("install", "--only-binary", ":all:", "-r", DYNAMO / "requirements.txt")
    env.install(re.search(r"ai-dynamo==\S+", (DYNAMO / "Dockerfile").read_text()).group())

    failure = env.run("import dynamo.vllm.main").expect(1).err
    assert "cannot import name 'get_engine_zmq_addresses'" in failure
    assert env.patches("apply", "--catalog", "--json").expect(0).states[PATCH] == "applied"
    env.run("import dynamo.vllm.main").expect(0)
    env.patches("verify", "--catalog", "--strict", PATCH).expect(0)
