"""What a patched wheel holds, and which wheels are refused."""

import hashlib
import os
import re
import signal
import subprocess
import time
import zipfile

import pytest

from hatch_patches.cli import main
from support.environments import PATCHES
from support.patched_wheels import EDIT, FILES, assert_record_is_true, contents, members_of

pytestmark = pytest.mark.slow(offline=True)

RELAX = {"op": "change-requirement", "name": "dep", "specifier": "<3"}


def entry(name, mode):
    info = zipfile.ZipInfo(name)
    info.external_attr = mode << 16
    return info


@pytest.mark.parametrize(("version", "start"), [("1.0", "1.0+"), ("1!2.0+cu128", "1!2.0+cu128.")])
def test_the_version_is_the_same_wherever_it_stands(project, version, start):
    files = FILES | {f"pkg-{version}.data/scripts/tool": "#!python\n"}
    name = f"pkg-{version}-7-cp311-abi3-linux_x86_64.whl"
    wheel = project.built(project.publish_members(members_of(files, version), name))
    pattern = rf"pkg-({re.escape(start)}patched\.[0-9a-f]{{12}})-7-cp311-abi3-linux_x86_64\.whl"
    new = re.fullmatch(pattern, wheel.name)[1]
    members = contents(wheel)
    assert {name.split("/")[0] for name in members} == {
        "pkg",
        f"pkg-{new}.data",
        f"pkg-{new}.dist-info",
    }
    assert f"\nVersion: {new}\n".encode() in members[f"pkg-{new}.dist-info/METADATA"]


def test_the_same_input_gives_the_same_bytes(project):
    source = project.publish()
    [reported] = project.wheel(source).expect(0).json["wheels"]
    first = (project.root / reported["path"]).rename(project.root / "first")
    assert reported["sha256"] == hashlib.sha256(first.read_bytes()).hexdigest()
    second = project.built("pkg==1.0")
    assert second.read_bytes() == first.read_bytes()
    written = second.stat().st_mtime_ns
    assert project.built(source).stat().st_mtime_ns == written


def test_any_other_content_gets_another_name(project):
    names = [project.built(project.publish()).name]
    source = project.publish(files=FILES | {"pkg/data.txt": "new\n"})
    names.append(project.built(source).name)
    executable = [(entry(name, 0o755), data) for name, data in contents(source).items()]
    names.append(project.built(project.publish_members(executable)).name)
    project.patch("fix", EDIT, reason="Another reason is another ledger.")
    names.append(project.built(source).name)
    project.patch("fix", EDIT | {"with": "3"})
    ran = project.wheel(source).expect(0)
    assert len({*names, ran.json["wheels"][0]["path"].removeprefix("wheels/")}) == 5
    assert [name for name in names if f"{name} is from an earlier run" not in ran.err] == []


def test_modes_stay_and_signatures_and_old_bytecode_go(project):
    stale = ["pkg/__pycache__/__init__.cpython-311.pyc", "pkg/__init__.pyc"]
    files = FILES | dict.fromkeys([*stale, "pkg/__pycache__/other.cpython-311.pyc"], b"\0")
    members = [
        (entry(n, 0o755 if n.startswith("pkg/") else 0o644), d) for n, d in members_of(files)
    ]
    signatures = [(f"pkg-1.0.dist-info/RECORD.{kind}", b"signed") for kind in ("jws", "p7s")]
    with zipfile.ZipFile(
        project.built(project.publish_members([("pkg/", b""), *members, *signatures]))
    ) as wheel:
        modes = {info.filename: info.external_attr >> 16 for info in wheel.infolist()}
    assert {
        name: mode for name, mode in modes.items() if ".dist-info" not in name
    } == dict.fromkeys([*FILES, "pkg/__pycache__/other.cpython-311.pyc"], 0o100755)
    assert [name for name in modes if "RECORD." in name] == []


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_untouched_members_keep_their_compression(project, method):
    files = FILES | {'pkg/é, "odd".txt': "text " * 1000}
    source = project.publish_members(members_of(files), compression=method)
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(project.built(source)) as new:
        before, after = (wheel.getinfo('pkg/é, "odd".txt') for wheel in (old, new))
    assert (after.compress_type, after.compress_size) == (method, before.compress_size)


def test_zip64(project, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    source = project.publish_members(members_of(FILES | {"pkg/big.bin": bytes(1000)}))
    monkeypatch.chdir(project.root)
    assert main(["wheel", str(source), "--out", "wheels"]) == 0
    [wheel] = project.out.iterdir()
    assert b"PK\x06\x06" in wheel.read_bytes()
    assert_record_is_true(wheel)
    project.uv("install", wheel)
    assert project.value() == 2


def test_a_careless_record_is_made_true(project):
    members = dict(members_of(FILES | {"pkg/gone.txt": "x"}))
    del members["pkg/gone.txt"]
    record = members["pkg-1.0.dist-info/RECORD"].replace(b"pkg/", b"pkg\\").replace(b"\n", b"\r\n")
    members |= {"pkg-1.0.dist-info/RECORD": record, "pkg/unlisted.txt": b"y"}
    source = project.publish_members(members.items())
    assert "pkg/unlisted.txt" in contents(project.built(source))
    assert "lacks 1 file of its RECORD: pkg/gone.txt" in project.wheel(source).err


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    "name",
    [
        "../evil.py",
        "pkg/../../evil.py",
        "/etc/evil",
        "C:/evil",
        "pkg\\..\\evil.py",
        "pkg/./data.txt",
        "pkg/data.txt",
        "pkg-1.0.data/purelib/pkg/data.txt",
        entry("pkg/link", 0o120777),
    ],
    ids=str,
)
def test_an_unsafe_member_writes_no_wheel(project, name):
    project.refuses("unsafe-wheel", project.publish_members([*members_of(), (name, b"other")]))


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_member_that_is_there_twice_alike_is_kept_once(project):
    wheel = project.built(project.publish_members([*members_of(), members_of()[1]]))
    with zipfile.ZipFile(wheel) as archive:
        assert archive.namelist().count("pkg/data.txt") == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-30],
        lambda data: data[40:],
        lambda data: data.replace(b"old\n", b"odd\n"),
        lambda data: data.replace(b"VALUE", b"VALVE"),
        lambda data: data.replace(b"pkg/data.txt", b"pkg/date.txt", 1),
    ],
)
def test_a_damaged_archive_writes_no_wheel(project, damage):
    source = project.publish()
    source.write_bytes(damage(source.read_bytes()))
    project.refuses("corrupt-wheel", source)


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_damaged_stream_that_no_patch_reads_writes_no_wheel(project, method):
    files = {"pkg/lib.so": str(list(range(5000)))} | FILES
    source = project.publish_members(members_of(files), compression=method)
    data = source.read_bytes()
    source.write_bytes(data[:60] + bytes(20) + data[80:])
    project.refuses("corrupt-wheel", source)


@pytest.mark.parametrize(
    "change",
    [
        {"pkg/data.txt": b"not what RECORD says"},
        {"pkg-1.0.dist-info/RECORD": None},
        {"pkg-1.0.dist-info/WHEEL": None},
        {"other-1.0.dist-info/METADATA": b""},
        {"pkg-1.0.dist-info/METADATA": b"Name: pkg\nVersion: 2.0\n"},
    ],
    ids=str,
)
def test_a_wheel_that_contradicts_itself_writes_no_wheel(project, change):
    members = [pair for pair in (dict(members_of()) | change).items() if pair[1] is not None]
    project.refuses("corrupt-wheel", project.publish_members(members))


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        (EDIT | {"find": "gone"}, "too-few-matches"),
        (EDIT | {"with": "("}, "would-not-compile"),
        ({"op": "write-file", "path": "pkg/data.txt/new.txt", "content": "x"}, "name-clash"),
        ({"op": "write-file", "path": "pkg", "content": "x"}, "name-clash"),
        ({"op": "write-file", "path": "pkg-1.0.data/scripts/x", "content": "x"}, "off-limits"),
    ],
)
def test_one_patch_that_does_not_fit_stops_every_wheel(project, edit, code):
    project.patch("good", EDIT, package="other")
    project.patch("fix", edit)
    project.refuses(code, project.publish("other"), project.publish())


def test_a_diff_cannot_put_a_file_where_a_folder_is(project):
    project.patch("fix", {"op": "apply-diff", "source": "new.diff"})
    diff = "--- /dev/null\n+++ b/pkg/sub\n@@ -0,0 +1 @@\n+text\n"
    (project.root / "patches/new.diff").write_text(diff)
    project.refuses("path-taken", project.publish(files=FILES | {"pkg/sub/a.py": ""}))


def test_a_patched_wheel_is_patched_from_its_originals(project):
    source = project.publish(requires=["dep<2"])
    only_fix = project.built(source)
    relax = project.patch(
        "relax", RELAX, {"op": "write-file", "path": "pkg/new.py", "content": "x = 1\n"}
    )
    both = project.built(source)
    assert project.built(both) == project.built(only_fix) == both
    relax.unlink()
    assert project.built(both) == only_fix
    assert "holds relax, which is not among the patches" in project.wheel(both).err


def test_a_patched_wheel_with_no_ledger_is_refused(project):
    project.refuses("ledger-lost", project.publish(version="1.0+patched.abc"))


def test_metadata_that_pip_rejects_gets_a_warning_until_it_is_mended(project):
    source = project.publish(requires=["dep (>=1.8.*)"])
    assert "pip 24.1 and later will not install" in project.wheel(source).expect(0).err
    project.patch("relax", RELAX)
    assert "pip 24.1" not in project.wheel(source).expect(0).err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_no_file(project, number):
    """The scratch folder appears as writing starts, and checking the zeros takes a while."""
    files = FILES | {"pkg/zeros.bin": bytes(100 << 20)}
    source = project.publish_members(
        members_of(files), compression=zipfile.ZIP_DEFLATED, compresslevel=1
    )
    project.out.mkdir()
    command = [PATCHES, "wheel", source, "--out", project.out]
    with subprocess.Popen(command, cwd=project.root, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not any(project.out.glob("*/*.whl")):
            time.sleep(0.001)
        process.send_signal(number)
        assert b"interrupted" in process.stderr.read()
    assert (process.returncode, os.listdir(project.out)) == (128 + number, [])
