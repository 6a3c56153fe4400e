"""The catalog's patches for the three incidents, on the real releases."""

import json

import pytest

from support.environments import REPOSITORY, Env

pytestmark = pytest.mark.slow

CATALOG = ("--patches", REPOSITORY / "patches")
SERIAL_UTILS = "vllm/defer-serial-utils"
THREADS = "vllm/import-transformers-before-threads"
DYNAMO = "ai-dynamo/defer-engine-helpers"
MEDIA = [f"vllm/multimodal/media/{name}.py" for name in ("audio", "image", "video")]


@pytest.fixture
def env(tmp_path):
    """Newer vllm-tpu wheels are for Python 3.12 alone."""
    return Env(tmp_path, "3.12")


def state(env, patch):
    return env.states(patch, *CATALOG)[patch]


def apply(env, patch):
    applied = env.patches("apply", patch, *CATALOG, "--no-checks", "--json").expect(0)
    assert json.loads(applied.out)["warnings"] == []


def changed_in_a_round_trip(env, patch):
    """Verifies, applies twice, verifies and reverts. Gives the sources that were changed."""
    original = env.snapshot()
    env.patches("verify", patch, *CATALOG, "--no-checks").expect(1)
    apply(env, patch)
    patched = env.snapshot()
    apply(env, patch)
    assert env.snapshot() == patched
    env.patches("verify", patch, *CATALOG, "--no-checks").expect(0)
    env.patches("revert", patch, *CATALOG).expect(0)
    assert env.snapshot() == original
    return {p: data for p, data in patched.items() if p.endswith(".py") and data != original[p]}


@pytest.mark.parametrize(
    ("version", "paths"),
    [
        ("0.13.3", ["vllm/multimodal/audio.py"]),
        ("0.18.0", MEDIA[:2]),
        ("0.31.0", MEDIA),
        ("0.32.0", MEDIA),
    ],
)
def test_serial_utils_is_deferred_wherever_it_is_imported(env, version, paths):
    env.install(f"vllm-tpu=={version}")
    changed = changed_in_a_round_trip(env, SERIAL_UTILS)
    assert sorted(changed) == paths
    for data in changed.values():
        assert b"\nfrom vllm.utils.serial_utils" not in data
        assert b"import tensor2base64\n        return tensor2base64(media)" in data
    assert state(env, THREADS) == "skipped"


def test_a_vllm_from_before_the_import_is_skipped(env):
    env.install("vllm-tpu==0.12.0")
    assert state(env, SERIAL_UTILS) == "skipped"


@pytest.mark.parametrize(
    ("dynamo", "vllm", "expected"),
    [
        ("1.6.0.dev20261014", "0.32.0", "skipped"),
        ("1.6.1", "0.31.0", "skipped"),
        ("1.6.1", "0.31.1rc1.dev296+gfe4df3df0", "pending"),
    ],
)
def test_the_dynamo_gate(env, dynamo, vllm, expected):
    env.install(f"ai-dynamo=={dynamo}")
    env.add("vllm", vllm, {"vllm/__init__.py": ""})
    assert state(env, DYNAMO) == expected


def test_dynamo_beside_the_real_vllm(env):
    env.install("ai-dynamo==1.6.1", "vllm-tpu==0.32.0")
    assert list(changed_in_a_round_trip(env, DYNAMO)) == [
        "dynamo/vllm/embedding_worker_processes.py"
    ]


VLLM_WITHOUT_THE_HELPER = {
    "vllm/__init__.py": "",
    "vllm/config.py": "class VllmConfig: pass",
    "vllm/usage/usage_lib.py": "class UsageContext: pass",
    "vllm/v1/executor.py": "class Executor:\n    get_class = id",
    "vllm/v1/engine/utils.py": "def launch_core_engines(): pass",
    "vllm/v1/engine/async_llm.py": "class AsyncLLM:\n    from_vllm_config = lambda **_: 'client'",
}
POOL = """
import json, os, tempfile
from types import SimpleNamespace
from dynamo.vllm import embedding_worker_processes as processes

processes._short_rpc_directory = tempfile.TemporaryDirectory
def pool():
    return processes.create_shared_embedding_engine_client(
        vllm_config=SimpleNamespace(parallel_config=SimpleNamespace()), process_count=2,
        usage_context=None, stat_loggers=[], enable_log_requests=False, disable_log_stats=True,
    )
"""


def test_the_real_dynamo_module_beside_a_vllm_that_lacks_the_helper(env):
    env.install("ai-dynamo==1.6.1")
    env.add("vllm", "0.32.0", VLLM_WITHOUT_THE_HELPER)
    assert "cannot import name 'get_engine_zmq_addresses'" in env.run(POOL).expect(1).err
    apply(env, DYNAMO)
    env.run(POOL).expect(0)

    failure = env.run(POOL + "pool()").expect(1).err
    assert "ImportError: This vLLM cannot run several embedding processes" in failure
    assert "cannot import name 'get_engine_zmq_addresses'" in failure

    child = """
addresses = dict(process_count=2, inputs="ab", outputs="cd")
os.environ.update(
    DYN_VLLM_EMBEDDING_PROCESS_ROLE="child",
    DYN_VLLM_EMBEDDING_PROCESS_INDEX="1",
    DYN_VLLM_EMBEDDING_ENGINE_ADDRESSES=json.dumps(addresses),
)
print(pool()[0])
"""
    assert env.run(POOL + child).expect(0).out == "client\n"

    substituted = "processes.get_engine_zmq_addresses = lambda *_: exit('substitute')\npool()"
    assert env.run(POOL + substituted).expect(1).err == "substitute\n"


# No wheel holds the nightlies' file. This has its shape, and waits so that it always races.
CLI = """
    import sys
    import threading as _threading
    import time

    def _bg_preload_torch():
        try:
            import torch
        except ImportError:
            pass
        import transformers

    _threading.Thread(
        target=_bg_preload_torch, daemon=True, name="vllm-torch-preload"
    ).start()

    if len(sys.argv) > 1:
        _threading.Thread(target=print, daemon=True).start()

    while "transformers" not in sys.modules:
        time.sleep(0)
    from transformers import GenerationConfig
"""


def test_the_race_for_real_transformers(env):
    env.uv("install", "transformers==5.5.4")
    env.add("vllm", "0.19.2rc1.dev40+g1234567", {"vllm/entrypoints/cli/main.py": CLI})
    before = env.run("import vllm.entrypoints.cli.main")
    apply(env, THREADS)
    env.run("import vllm.entrypoints.cli.main").expect(0)
    if before.code == 0 and env.run("import sys; exit(sys.version_info < (3, 12, 2))").code == 0:
        pytest.skip("this interpreter does not have the race")
    assert "cannot import name 'GenerationConfig'" in before.err


def test_a_release_in_range_without_the_thread_counts_as_fixed(env):
    env.add("vllm", "0.19.1", {"vllm/entrypoints/cli/main.py": "def main(): pass"})
    assert state(env, THREADS) == "fixed"


def test_pysftp_imports_beside_paramiko_4(env):
    env.uv("install", "pysftp==0.2.9", "paramiko==4.0.0")
    assert "DSSKey" in env.run("import pysftp").expect(1).err
    env.patches("apply", "pysftp/defer-dsskey", *CATALOG).expect(0)
    env.run("import pysftp, paramiko; assert pysftp.RSAKey is paramiko.RSAKey").expect(0)
