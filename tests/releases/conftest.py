import os
from contextlib import ExitStack
from pathlib import Path

import pytest

from hatch_patches.releases.finder import Releases
from hatch_patches.releases.locks import read_lock
from support.environments import write_files
from support.indexes import LoopbackIndex, forget_settings


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Starts an index whose pkg 1.0 says who it is. The working folder is an empty project."""
    forget_settings(monkeypatch, tmp_path)
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SSL_CERT_FILE", os.devnull)  # Loading the machine's is most of a test.
    (tmp_path / "app" / ".git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "app")
    with ExitStack() as stack:

        def start(name, **options):
            index = stack.enter_context(LoopbackIndex(tmp_path / name, **options))
            index.wheel = index.publish("pkg", "1.0", {"pkg.py": name})
            return index

        yield start


@pytest.fixture
def public(serve, monkeypatch):
    """pip's index, which has a namesake."""
    index = serve("public")
    monkeypatch.setenv("PIP_INDEX_URL", index.url)
    return index


@pytest.fixture
def private(serve):
    return serve("private")


@pytest.fixture
def whose(serve):
    """Writes the project's files, and tells whose pkg a new run gets."""

    def fetch(files=None, *, version="1.0", lock=None, environment=None):
        write_files(Path(), files or {})
        releases = Releases(environment, read_lock(Path(lock)) if lock else None)
        pin = releases.origins.lock.pins_of(["pkg"])[0] if lock else releases.pin("pkg", version)
        with releases.open(pin) as contents:
            return contents.original("pkg.py").decode()

    return fetch
