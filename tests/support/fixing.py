"""Runs `patches fix`, and holds it to what it promises whatever the outcome."""

from hatch_patches.patchfiles.document import read_document


def fix(env, code, *options, exit_code):
    before = env.snapshot()
    ran = env.patches("fix", "-c", code, "--json", *options).expect(exit_code)
    assert env.snapshot() == before
    assert "Traceback" not in ran.err
    return ran.json


def mended(env, code="import app", probe=None):
    """The patches that `fix` writes. They must apply and verify, and the probe must then pass."""
    assert env.run(code).code != 0
    report = fix(env, code, exit_code=0)
    assert (report["still_failing"], report["warnings"]) == ([], [])
    env.patches("apply").expect(0)
    env.patches("verify").expect(0)
    env.run(probe or code).expect(0)
    return [read_document(env.root / file) for file in report["written"]]


def declined(env, why, code="import app", *options):
    """The JSON of a run that must write nothing, and give the problem code `why`."""
    report = fix(env, code, *options, exit_code=1)
    assert report["code"] == why, report["errors"]
    assert not (env.root / "patches").exists()
    return report
