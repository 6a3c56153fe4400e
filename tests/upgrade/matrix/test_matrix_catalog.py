"""The catalog's gates, at their edges, against the real index."""

import pytest

from support.environments import PATCHES, run
from support.pythons import CACHE

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("patch_id", "package", "expected"),
    [
        (
            "vllm/defer-serial-utils",
            "vllm-tpu",
            {"0.12.0": "drifted", "0.13.3": "pending", "0.32.0": "pending"},
        ),
        (
            "ai-dynamo/defer-engine-helpers",
            "ai-dynamo",
            {"1.4.2": "drifted", "1.5.0": "pending", "1.6.1": "pending"},
        ),
    ],
)
def test_a_gate_lets_in_just_the_releases_that_fit(patch_id, package, expected):
    chosen = [f"--package={package}", *(f"--versions={version}" for version in expected)]
    command = (PATCHES, "matrix", "--catalog", "--json", patch_id, *chosen)
    entries = run(*command, env={"XDG_CACHE_HOME": CACHE}).expect(0).json["patches"]
    assert {entry["version"]: entry["state"] for entry in entries} == expected
    assert all(entry["declared"] == (entry["state"] == "pending") for entry in entries)
