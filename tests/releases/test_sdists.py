"""Releases that have only an sdist are read, and none of their code runs."""

import zipfile

import pytest

from hatch_patches.engine.installed import find_installed
from hatch_patches.releases.errors import Unavailable, Unreachable
from hatch_patches.releases.finder import Releases
from hatch_patches.targets.opening import open_environment

AROUND = {"setup.py": "raise SystemExit", "tests/__init__.py": "", "docs/old_lib/conf.py": ""}
PACKAGE = {"old_lib/__init__.py": "x = 1\n", "old_lib/data/a.txt": ""}


def below(folder, files):
    return {f"{folder}/{path}": text for path, text in files.items()}


def files_of(name="old-lib"):
    releases = Releases()
    with releases.open(releases.pin(name, "1")) as files:
        return {path: files.original(path).decode() for path in files.original_paths()}


@pytest.mark.parametrize(
    ("members", "installed"),
    [
        (AROUND | PACKAGE, PACKAGE),
        (AROUND | below("src", PACKAGE), PACKAGE),
        (
            AROUND
            | below("python", PACKAGE)
            | {"python/Old_Lib.egg-info/top_level.txt": "old_lib"},
            PACKAGE,
        ),
        ({"setup.py": "", "old_lib.py": ""}, {"old_lib.py": ""}),
        (
            AROUND | {"a.py": "", "b/c.py": "", "old_lib.egg-info/top_level.txt": "a\nb\n"},
            {"a.py": "", "b/c.py": ""},
        ),
        (AROUND | {"src/other/__init__.py": ""}, {"other/__init__.py": ""}),
        (
            {"setup.py": "", "old/lib/__init__.py": "", "tests/__init__.py": ""},
            {"old/lib/__init__.py": ""},
        ),
    ],
)
def test_layouts(public, members, installed):
    public.publish_sdist("Old-Lib", "1", members)
    files = files_of()
    assert "Name: Old-Lib" in files.pop("old_lib-1.dist-info/METADATA")
    assert files == installed


def test_a_zip_with_the_requirements_of_old_setuptools(public):
    members = PACKAGE | {
        "PKG-INFO": "Metadata-Version: 1.1\nName: old-lib\nVersion: 1\n",
        "old_lib.egg-info/requires.txt": "six<2\n\n[fast]\nujson\n",
    }
    with zipfile.ZipFile(public.folder / "old-lib-1.zip", "w") as archive:
        for name, text in below("old-lib-1", members).items():
            archive.writestr(name, text)
    metadata = files_of()["old_lib-1.dist-info/METADATA"]
    assert 'Requires-Dist: six<2\nRequires-Dist: ujson; extra == "fast"\n' in metadata


def test_what_cannot_be_read_says_so(public):
    public.publish_sdist("scripts", "1", {"setup.py": "", "run.sh": ""})
    (public.folder / "broken-1.tar.gz").write_bytes(b"\x1f\x8b no archive")
    for name, cause in {"scripts": "without building", "broken": "damaged"}.items():
        with pytest.raises(Unavailable, match=cause):
            files_of(name)


def test_an_installed_build_is_held_to_its_record(public, env):
    source = PACKAGE | {"old_lib/more.py": "y = 1\n"}
    built = source | {"old_lib/_version.py": "v = 1\n"}
    env.add("old-lib", "1", built)
    (env.site / "old_lib/more.py").write_text("y = 2\n")
    environment = open_environment(env.python)

    def published():
        with Releases(environment).open_published(find_installed(environment, "old-lib")) as files:
            return {
                path: files.original(path).decode()
                for path in files.original_paths()
                if "-info" not in path
            }

    public.publish_sdist("old-lib", "1", AROUND | source | {"old_lib/more.py": "theirs"})
    with pytest.raises(Unreachable, match=r"more\.py differs"):
        published()
    public.publish_sdist("old-lib", "1", AROUND | source | {"old_lib/not_shipped.py": ""})
    assert published() == built
    (env.site / "old_lib/_version.py").write_text("v = 2\n")
    with pytest.raises(Unavailable, match="does not have its original"):
        published()
