"""Builds and runs images with whichever builder the machine has."""

import json
import os
import re
import shutil
import tarfile
import uuid
from pathlib import Path

from support.environments import python, run, unavailable
from support.pythons import CACHE
from support.wheelhouse import tool_wheel, wheelhouse

_PUBLIC_BASE = "docker.io/library/python:3.12-slim"
_DEBIAN_BASE = """\
FROM scratch
ADD rootfs.tar /
COPY wheels /wheels
ENV PATH=/usr/local/bin:/usr/bin:/usr/sbin:/bin PIP_NO_INDEX=1 PIP_FIND_LINKS=/wheels
ENV UV_OFFLINE=1 UV_FIND_LINKS=/wheels
"""

_WITH_TOOL = "FROM {base}\nCOPY tool /tool-wheel\n"
_WITH_PYTHON = "FROM {base}\nCOPY python {prefix}\nENV PATH={prefix}/bin:$PATH\n"
_UNUSED = shutil.ignore_patterns(
    "test", "__pycache__", "config-*", "*.a", "idlelib", "include", "share", "site-packages"
)
# Every file costs time in each layer.
_UNREAD = re.compile(r"/(perl[5\-/]|libperl|gconv/|man/|bash-completion/|dpkg/|terminfo/)")


def _debian():
    """A root file system with Python 3.11, made once."""
    rootfs = CACHE / "bookworm-python.tar"
    if not rootfs.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = rootfs.with_suffix(f".{os.getpid()}.tar")
        # Every file costs time in each build, and these are never read.
        unread = "--dpkgopt=path-exclude=/usr/share/doc/*\npath-exclude=/usr/share/locale/*"
        packages = "--include=python3,python3-venv"
        run("mmdebstrap", "--variant=essential", unread, packages, "bookworm", partial).expect(0)
        partial.rename(rootfs)
    return rootfs


class Builder:
    """buildah with a store of its own; else podman or docker, if its engine answers."""

    def __init__(self, folder):
        self._folder, self._tags = Path(folder), []
        self._buildah = bool(shutil.which("buildah"))
        if self._buildah:
            choices = [
                (
                    "buildah",
                    f"--storage-driver={driver}",
                    f"--root={folder}/{driver}",
                    f"--runroot={folder}/{driver}-run",
                )
                for driver in ("overlay", "vfs")
            ]
        else:
            choices = [(name,) for name in ("podman", "docker") if shutil.which(name)]
        working = (command for command in choices if run(*command, "info").code == 0)
        self._command = next(working, None) or unavailable("buildah, podman or a Docker engine")
        self.can_set_timestamps = self._command[0] != "docker"

    def base(self, *requirements):
        """With mmdebstrap, an image that needs no registry and no index; else the usual one."""
        if not shutil.which("mmdebstrap"):
            return _PUBLIC_BASE
        context = self._folder / "base"
        shutil.copytree(wheelhouse(*requirements, python=python("3.11")), context / "wheels")
        with tarfile.open(_debian()) as whole, tarfile.open(context / "rootfs.tar", "w") as lean:
            for member in (member for member in whole if not _UNREAD.search(member.name)):
                lean.addfile(member, whole.extractfile(member) if member.isfile() else None)
        return self._built(context, _DEBIAN_BASE)

    def with_tool_wheel(self, base):
        """An image that also has this checkout as a wheel, and that wheel's path in it."""
        context = self._folder / "with-tool"
        wheel = tool_wheel(context / "tool")
        return self._built(context, _WITH_TOOL.format(base=base)), f"/tool-wheel/{wheel.name}"

    def with_python(self, base, version):
        """An image whose `python3` is this machine's interpreter of that version."""
        context = self._folder / f"with-{version}"
        prefix = run(python(version), "-c", "import sys; print(sys.base_prefix)").out.strip()
        if prefix == "/usr":
            unavailable(f"Python {version} in a folder of its own")
        shutil.copytree(prefix, context / "python", symlinks=True, ignore=_UNUSED)
        return self._built(context, _WITH_PYTHON.format(base=base, prefix=prefix))

    def _built(self, context, dockerfile):
        (context / "Dockerfile").write_text(dockerfile)
        tag, ran = self.build(context / "Dockerfile", context, cached=False)
        ran.expect(0)
        return tag

    def build(self, dockerfile, context, *options, cached=True):
        """The image's name, and how the build went."""
        self._tags.append(tag := f"localhost/hatch-patches-test:{uuid.uuid4().hex}")
        if self._buildah:
            options += ("--isolation=chroot", f"--layers={str(cached).lower()}")
        command = *self._command, "build", *options, "-f", dockerfile, "-t", tag, context
        # buildah keeps cache mounts below TMPDIR, where the next run must not find them.
        return tag, run(*command, env={"TMPDIR": self._folder})

    def run(self, image, *command):
        if not self._buildah:
            return run(*self._command, "run", "--rm", "--network=none", image, *command)
        container = run(*self._command, "from", "--pull-never", image).expect(0).out.strip()
        return run(*self._command, "run", "--isolation=chroot", container, "--", *command)

    def layer(self, image, step):
        """The files in the layer of the last step whose command holds this text."""
        saved = self._folder / "saved.tar"
        saved.unlink(missing_ok=True)
        export = ("push", image, f"docker-archive:{saved}")
        run(*self._command, *(export if self._buildah else ("save", "-o", saved, image))).expect(0)
        with tarfile.open(saved) as archive:
            [manifest] = json.load(archive.extractfile("manifest.json"))
            history = json.load(archive.extractfile(manifest["Config"]))["history"]
            steps = [
                entry.get("created_by", "") for entry in history if not entry.get("empty_layer")
            ]
            *_, name = (
                n for n, made in zip(manifest["Layers"], steps, strict=True) if step in made
            )
            with tarfile.open(fileobj=archive.extractfile(name)) as layer:
                return sorted(member.name for member in layer if not member.isdir())

    def close(self):
        if self._buildah:
            run(*self._command, "rm", "--all")
        run(*self._command, "rmi", "--force", *(["--all"] if self._buildah else self._tags))
