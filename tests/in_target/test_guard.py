"""The guard, in real starts of Python."""

import json
import os
import shutil
import subprocess

import pytest

from hatch_patches import apply, revert
from hatch_patches.in_target.guard.state import MARKER, RECEIPTS
from support.environments import PATCHES, Env, run, write_files
from support.guards import add_guard

SHOW = "import pkg; print(pkg.VALUE)"
ONE_LINE = "hatch-patches: brought pkg in line with the project's patches\n"


def install(env, name="pkg", version="1.0"):
    for info in env.site.glob(f"{name}-*.dist-info"):
        shutil.rmtree(info)
    shutil.rmtree(env.site / name, ignore_errors=True)
    env.add(name, version, {f"{name}/__init__.py": "VALUE = 1\n"})


def patch(env, value=2, patch_id="pkg/value", package="pkg", find="VALUE = 1", **keys):
    edit = {"op": "replace-text", "files": f"{package}/*.py", "find": find}
    return env.patch(patch_id, edit | {"with": f"VALUE = {value}"}, package=package, **keys)


def project(folder, version=None, *, tool=True):
    env = Env(folder, version)
    install(env)
    patch(env)
    add_guard(env, tool=tool)
    return env


def settle(env, **options):
    assert apply(patches=env.root / "patches", python=env.python, **options).ok


def shown(env):
    ran = env.run(SHOW).expect(0)
    return int(ran.out), ran.err


def refusal(env, code=SHOW):
    ran = env.run(code).expect(1)
    assert "ImportError" in ran.err and not ran.out
    return ran.err


@pytest.fixture
def app(tmp_path):
    return project(tmp_path / "my app")


@pytest.fixture
def image(tmp_path):
    return project(tmp_path / "image", tool=False)


def test_it_applies_once_and_then_leaves_no_trace(app):
    assert app.run("import json").expect(0).err == ""
    assert not (app.site / "pkg-1.0.dist-info/hatch-patches.json").exists()
    assert shown(app) == (2, ONE_LINE)
    assert shown(app) == (2, "")
    code = "import sys; print(sys.meta_path, sorted(sys.modules))"
    seen = app.run(code).out
    assert "_Watch" not in seen and "'re'" not in seen and "'subprocess'" not in seen


def test_it_follows_the_patches_through_their_life(app):
    settle(app)
    install(app)
    assert shown(app) == (2, ONE_LINE)
    file = patch(app, 3)
    assert shown(app) == (3, ONE_LINE)
    file = file.rename(file.with_name("renamed.toml"))
    assert shown(app)[0] == 3
    assert app.states() == {"pkg/renamed": "applied"}
    shutil.rmtree(app.root / "patches")
    assert shown(app) == (1, ONE_LINE)
    assert shown(app) == (1, "")
    app.patches("verify").expect(0)


def test_a_changed_source_file_counts_and_may_be_toml(image):
    write_files(image.root, {"patches/pkg/data.toml": 'package = "pkg"\n'})
    image.patch("pkg/data", {"op": "write-file", "path": "pkg/a.toml", "source": "data.toml"})
    settle(image)
    assert shown(image) == (2, "")
    write_files(image.root, {"patches/pkg/data.toml": "b = 2\n"})
    refusal(image)


def test_a_gate_is_judged_again_when_what_it_asks_about_changes(app):
    install(app, "dep")
    patch(app, when="dep>=2")
    assert shown(app) == (1, "")
    install(app, "dep", "2.0")
    assert shown(app) == (2, ONE_LINE)


def test_a_failure_stops_only_the_package_at_issue(app):
    install(app, "other")
    patch(app, 5, "other/value", "other")
    settle(app)
    patch(app, find="VALUE = 7")
    said = refusal(app)
    assert "drifted  pkg/value" in said and "patches apply --keep-orphans" in said
    assert app.run("import other; print(other.VALUE)").expect(0).out == "5\n"
    swallowed = app.run("try: import pkg\nexcept ImportError: pass").expect(0)
    assert "cannot patch pkg" in swallowed.err
    assert app.run(SHOW, env={"HATCH_PATCHES_GUARD": "off"}).out == "2\n"


def test_a_failed_check_stops_the_import(app):
    patch(app, checks=[{"run": "import pkg; assert pkg.VALUE == 3"}])
    deaf = "import signal; signal.signal(signal.SIGCHLD, signal.SIG_IGN)"
    assert "AssertionError" in refusal(app, f"{deaf}; import pkg")


def test_a_session_goes_on_once_the_command_has_been_run(image):
    code = f"""
import subprocess
try: import pkg
except ImportError: subprocess.run([{PATCHES!r}, "apply", "--python=venv"], cwd="..")
{SHOW}"""
    assert image.run(code).expect(0).out.endswith("\n2\n")


def test_what_was_applied_before_the_marker_came_is_neither_checked_again_nor_forgotten(app):
    file = patch(app, checks=[{"run": "raise OSError('no GPU')"}])
    (app.root / MARKER).rmdir()
    settle(app, checks=False)
    (app.root / MARKER).mkdir()
    assert shown(app) == (2, "")
    file.unlink()
    assert shown(app) == (1, ONE_LINE)


@pytest.mark.parametrize("was_the_last", [False, True])
@pytest.mark.parametrize("is_kept", [False, True])
def test_a_patch_that_was_deleted_before_the_guard_came_stops_the_import(
    env, was_the_last, is_kept
):
    install(env)
    install(env, "other")
    file = patch(env)
    if not was_the_last:
        patch(env, 5, "other/value", "other")
    settle(env)
    file.unlink()
    add_guard(env)
    assert "patches revert pkg/value" in refusal(env)
    env.patches(*(["apply", "--keep-orphans"] if is_kept else ["revert", "pkg/value"])).expect(0)
    assert shown(env) == (2 if is_kept else 1, "")


def test_a_base_images_patch_that_apply_has_kept_blocks_no_guard_that_comes_later(env):
    install(env)
    install(env, "other")
    assert apply(patches=patch(env).rename(env.root / "base.toml"), python=env.python).ok
    patch(env, 5, "other/value", "other")
    settle(env, keep_orphans=True)
    add_guard(env)
    assert shown(env) == (2, "")


def test_a_patched_wheel_from_an_index_keeps_its_patches(env):
    install(env, version="1.0+patched.53f88d3737b5")
    file = patch(env)
    settle(env)
    file.unlink()
    add_guard(env)
    assert shown(env) == (2, "")


def test_a_patch_that_moves_to_another_package_leaves_the_first(app):
    install(app, "other")
    settle(app)
    patch(app, 5, package="other")
    assert app.run("import other, pkg; print(other.VALUE, pkg.VALUE)").out == "5 1\n"


def test_a_misspelt_package_stops_the_one_that_the_folder_names(app):
    file = patch(app)
    file.write_text(file.read_text().replace('"pkg"', '"pgk"'))
    assert "missing" in refusal(app)


@pytest.mark.parametrize(
    "content",
    [
        b"package = 'Pkg'\nnot toml",
        b'"package"=[\r\n  "gone", # not "other"\r\n  "pkg",\r\n]',
        "package = 'pkg'".encode("utf-16"),
        b"",
    ],
)
def test_the_package_of_a_new_file_is_found_however_it_is_written(image, content):
    install(image, "other")
    settle(image)
    (image.root / "patches/pkg/new.toml").write_bytes(content)
    refusal(image)
    image.run("import other").expect(0)


def test_the_tool_starts_although_it_imports_the_package_at_issue(app):
    app.add("pathspec", "1.0", {"pathspec/__init__.py": "VALUE = 1\n"})
    patch(app, 2, "pathspec/value", "pathspec", find="VALUE = 7")
    refusal(app, "import pathspec")
    for name in ("hatch_patches.cli", "pip._internal"):
        app.run(f"exec('import pathspec', {{'__name__': {name!r}}})").expect(0)


def test_a_neighbour_in_a_namespace_package_is_not_held_up(image):
    image.add("ns-a", "1.0", {"ns/a/__init__.py": "VALUE = 1\n"})
    image.add("ns-b", "1.0", {"ns/b.py": ""})
    image.patch("a", {"op": "delete-file", "files": "ns/a/x.py"}, package="ns.a")
    image.run("import ns.b").expect(0)
    refusal(image, "from ns import a")


def test_a_finder_that_is_put_before_it_does_not_hide_an_import(image):
    first = "import sys, importlib.machinery as m; sys.meta_path.insert(0, m.PathFinder)"
    refusal(image, f"{first}; import _string, pkg")


def test_what_others_have_applied_stays(app):
    install(app, "other")
    base = patch(app, 5, "base", "other").rename(app.root / "base.toml")
    assert apply(patches=base, python=app.python).ok
    assert shown(app) == (2, ONE_LINE)
    assert app.run("import other; print(other.VALUE)").out == "5\n"


def test_processes_and_threads_that_start_together_all_get_patched_code(app):
    code = """
import threading
def show(): import pkg; seen.append(pkg.VALUE)
seen, threads = [], [threading.Thread(target=show) for _ in range(4)]
for step in ("start", "join"): [getattr(thread, step)() for thread in threads]
print(seen, input())"""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    started = [subprocess.Popen([app.python, "-c", code], text=True, **pipes) for _ in range(4)]
    outs, errs = zip(*(process.communicate("typed\n", 120) for process in started), strict=True)
    assert set(outs) == {"[2, 2, 2, 2] typed\n"}
    assert "".join(errs) == ONE_LINE


def test_the_working_folder_gives_neither_patches_nor_modules(app, tmp_path):
    stranger = Env(tmp_path / "stranger")
    patch(stranger, 9)
    write_files(stranger.root, {f"{MARKER}/x": "", "hatch_patches.py": "exit(9)"})
    assert run(app.python, "-c", SHOW, cwd=stranger.root).out == "2\n"


def test_a_project_that_is_not_marked_is_left_alone(app):
    (app.root / MARKER).rmdir()
    assert shown(app) == (1, "")
    (app.root / MARKER).mkdir()
    app.root.chmod(0o1777)
    assert shown(app) == (1, "")


@pytest.mark.parametrize("installed", ["", MARKER, "packages/member"])
def test_an_environment_elsewhere_is_led_to_the_project_that_it_has(tmp_path, installed):
    env = project(tmp_path / "env")
    checkout = tmp_path / "é 100%"
    write_files(checkout, {"uv.lock": ""} if "member" in installed else {"setup.py": ""})
    for name in (MARKER, "patches"):
        (env.root / name).rename(checkout / name)
    origin = json.dumps({"dir_info": {}, "url": (checkout / installed).as_uri()})
    env.add("app", "1", {"app-1.dist-info/direct_url.json": origin})
    assert shown(env) == (2, ONE_LINE)


def test_a_moved_clone_is_still_in_order_and_still_followed(app, tmp_path):
    settle(app)
    moved = app.root.rename(tmp_path / "moved")
    assert run(moved / "venv/bin/python", "-c", SHOW).text == "2\n"
    (moved / "patches/pkg/value.toml").unlink()
    assert run(moved / "venv/bin/python", "-c", SHOW).text == f"1\n{ONE_LINE}"


def test_the_environment_may_be_a_link(app, tmp_path):
    app.prefix.symlink_to(app.prefix.rename(tmp_path / "real"))
    settle(app)
    (app.root / "patches/pkg/value.toml").unlink()
    assert shown(app) == (1, ONE_LINE)


@pytest.mark.parametrize("version", ["3.8", "3.12", "3.15"])
def test_without_the_tool_it_names_the_command(tmp_path, version):
    env = project(tmp_path, version, tool=False)
    command = refusal(env).rpartition("Run: patches ")[2].split()
    env.patches(*command).expect(0)
    assert shown(env) == (2, "")
    assert revert(patches=env.root / "patches", python=env.python).ok
    refusal(env)


@pytest.mark.parametrize("guard_comes_later", [False, True])
def test_it_never_blocks_what_apply_has_put_in_order(env, guard_comes_later):
    install(env)
    patch(env, versions=">=2")
    patch(env, 3, "gone", find="VALUE = 0", if_gone="skip")
    patch(env, 3, "absent", "absent", optional=True)
    if not guard_comes_later:
        add_guard(env, tool=False)
    settle(env)
    another = patch(env, 3, "another", versions=">=3").rename(env.root / "another.toml")
    assert apply(patches=another, python=env.python).ok
    if guard_comes_later:
        add_guard(env, tool=False)
    install(env, "unrelated")
    for file in env.root.glob("patches/**/*"):
        os.utime(file, (0, 0))
    assert shown(env) == (1, "")
    install(env, version="2.0")
    refusal(env)


def test_an_image_that_has_left_the_checkout_behind_stays_patched(app):
    settle(app)
    for name in (MARKER, "patches"):
        shutil.rmtree(app.root / name)
    assert shown(app) == (2, "")


def test_a_deleted_patch_blocks_until_apply_has_decided(image):
    patch(image, 3, "skipped", versions=">=2")
    settle(image)
    (image.root / "patches/pkg/value.toml").unlink()
    assert "patches revert pkg/value" in refusal(image)
    settle(image, keep_orphans=True)
    assert shown(image) == (2, "")


def test_an_interrupted_run_is_not_in_order(image):
    settle(image)
    (image.site / "pkg-1.0.dist-info/hatch-patches.undo").write_text("[]")
    refusal(image)


def test_receipts_that_cannot_be_read_or_written_block_nothing(app):
    settle(app)
    (app.site / RECEIPTS).write_bytes(b"\xff")
    (app.site / f"{RECEIPTS}.new").mkdir()
    assert shown(app) == (2, "")
