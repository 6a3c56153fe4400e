"""Builds the Dockerfiles in images/ as they are shipped. They share one cache of layers."""

import shutil
from functools import cache

import pytest

from support.builder import Builder
from support.environments import REPOSITORY
from support.wheelhouse import copy_checkout

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("images")]

IMAGES = REPOSITORY / "images"
PATCH = "patches/frozendict/collections-abc.toml"
WORKS = "<frozendict {'status': 'working'}>\n"
CACHED = "RUN --mount=type=cache,target=/root/.cache"
UVX = """XDG_DATA_HOME=/root/.cache \\\n    uvx --python '>=3.10' --from "$TOOL" patches"""
PIPX = 'PIPX_HOME=/root/.cache/pipx pipx run --spec "$TOOL" patches'
PATCH_LAYER = [
    "frozendict-1.2.dist-info/RECORD",
    "frozendict-1.2.dist-info/hatch-patches.json",
    "frozendict/__init__.py",
    "frozendict/__pycache__/__init__",
]


@pytest.fixture(scope="module")
def builder(tmp_path_factory):
    builder = Builder(tmp_path_factory.mktemp("builder"))
    yield builder
    builder.close()


@pytest.fixture(scope="module")
def base(builder):
    """The base image, and the tool's wheel in it."""
    requirements = (IMAGES / "app/requirements.txt").read_text().split()
    return builder.with_tool_wheel(builder.base("uv", "pipx", "pip", *requirements))


@pytest.fixture(scope="module")
def arguments(base, tmp_path_factory):
    image, wheel = base
    checkout = copy_checkout(tmp_path_factory.mktemp("checkout"))
    variables = f"--build-arg=BASE={image}", f"--build-arg=TOOL={wheel}"
    return *variables, "--build-context", f"hatch-patches={checkout}"


@pytest.fixture
def context(tmp_path):
    return shutil.copytree(IMAGES / "app", tmp_path / "app")


@pytest.fixture
def build(builder, arguments, context):
    def build(name, *options, changes=(), fails=False):
        """The image; or, for a build that must fail, its log. `changes` are (old, new)."""
        dockerfile = IMAGES / name / "Dockerfile"
        if changes:
            dockerfile = shutil.copy(dockerfile, context.parent / "Dockerfile")
        for old, new in changes:
            replace(dockerfile, old, new)
        image, ran = builder.build(dockerfile, context, *arguments, *options)
        assert bool(ran.code) == fails, ran.text
        return ran.text if fails else image

    return build


@pytest.fixture(scope="module")
def shipped(builder, arguments):
    """Builds a Dockerfile as it is, once."""

    @cache
    def shipped(name):
        image, ran = builder.build(IMAGES / name / "Dockerfile", IMAGES / "app", *arguments)
        ran.expect(0)
        return image

    return shipped


def replace(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def add_constant(context, value):
    edit = '[[edit]]\nop = "insert-code"\nfiles = "frozendict/__init__.py"\nat = "end"\n'
    text = (IMAGES / "app" / PATCH).read_text()
    (context / PATCH).write_text(f'{text}\n{edit}code = "CONSTANT = {value}"\n')


def constant(builder, image):
    code = "import frozendict; print(frozendict.CONSTANT)"
    return int(builder.run(image, "python", "-c", code).expect(0).out)


@pytest.mark.parametrize("name", ["pip", "offline", "uv", "hook"])
def test_the_application_works_and_the_image_holds_no_tool(builder, shipped, name):
    image = shipped(name)
    assert builder.run(image, "python", "-m", "app").expect(0).out == WORKS
    search = "find / -xdev -name libcst -o -name hatchling -o -name hatch_patches"
    assert builder.run(image, "sh", "-c", f"{search}; command -v patches").out == ""


def test_without_the_patch_it_fails(builder, build):
    image = build("pip", changes=[("uvx", "true")])
    assert "has no attribute 'Mapping'" in builder.run(image, "python", "-m", "app").expect(1).err


def patch_layer(builder, image):
    files = builder.layer(image, "patches apply")
    return [path.split("site-packages/")[-1].split(".cpython")[0] for path in files]


@pytest.mark.parametrize("name", ["pip", "offline"])
def test_the_patch_layer_holds_only_what_changed(builder, shipped, name):
    assert patch_layer(builder, shipped(name)) == PATCH_LAYER


def test_pipx_does_the_same(builder, build):
    image = build("pip", changes=[("--no-cache-dir uv", "--no-cache-dir pipx"), (UVX, PIPX)])
    assert builder.run(image, "python", "-m", "app").expect(0).out == WORKS
    assert patch_layer(builder, image) == PATCH_LAYER


def test_a_base_that_is_too_old_to_run_the_tool(builder, base, build, context):
    add_constant(context, 1)
    replace(context / PATCH, ">= '3.10'", "== '3.8'")
    image = build("pip", f"--build-arg=BASE={builder.with_python(base[0], '3.8')}")
    assert constant(builder, image) == 1
    assert patch_layer(builder, image) == PATCH_LAYER


def test_drift_fails_the_build(build, context):
    replace(context / PATCH, 'find = "collections.Mapping"', 'find = "collections.Mappings"')
    log = build("pip", fails=True)
    assert "drifted  frozendict/collections-abc" in log
    assert "Python 3.10 removed collections.Mapping" in log


def test_a_forgotten_copy_fails_the_build(build):
    log = build("pip", changes=[("COPY patches patches\n", "")], fails=True)
    assert "no patches found" in log
    assert "in a Dockerfile, COPY" in log


def test_a_later_reinstall_fails_the_build(build):
    reinstall = "RUN pip install --force-reinstall -r requirements.txt"
    log = build("pip", changes=[("COPY app.py .", reinstall)], fails=True)
    assert "pending  frozendict/collections-abc" in log


def test_an_edited_patch_gets_past_the_layer_cache(builder, shipped, build, context):
    shipped("pip")
    add_constant(context, 1)
    assert constant(builder, build("pip")) == 1


def test_with_timestamp_0_the_patched_code_runs(builder, build, context):
    """The second patch keeps the file's size, and every time is 0: all that a plain pyc checks."""
    if not builder.can_set_timestamps:
        pytest.skip("docker has no --timestamp")
    add_constant(context, 1)
    again = f"RUN sed -i 's/CONSTANT = 1/CONSTANT = 2/' {PATCH}\n{CACHED} {UVX} apply"
    image = build("pip", "--timestamp=0", changes=[("COPY app.py .", again)])
    assert constant(builder, image) == 2
