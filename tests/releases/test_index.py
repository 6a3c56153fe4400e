import base64
import hashlib
import http.server
import json
import os
import threading

import pytest

from hatch_patches.releases import pip_settings
from hatch_patches.releases.index import Index
from hatch_patches.releases.links import Link, Release, Unavailable
from hatch_patches.releases.locks import read_lock
from hatch_patches.releases.pins import Pin

WHEEL = "pkg-1-py3-none-any.whl"


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Starts servers of `{path: body}`, where a string redirects. Each notes its logins."""
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    settings = {}
    monkeypatch.setattr(Index, "_settings", settings)
    servers = []

    def start(pages):
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                token = (self.headers["Authorization"] or "").removeprefix("Basic ")
                server.logins.append(base64.b64decode(token).decode())
                body = pages.get(self.path)
                self.send_response({str: 302, bytes: 200}.get(type(body), 404))
                self.send_header("Location", body if isinstance(body, str) else "")
                self.send_header("Content-Type", "application/vnd.pypi.simple.v1+json")
                self.end_headers()
                self.wfile.write(body if isinstance(body, bytes) else b"")

        servers.append(server := http.server.HTTPServer(("127.0.0.1", 0), Handler))
        server.logins, server.host = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return server

    start.settings = settings
    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def index_of(content, served=None):
    file = {"url": WHEEL, "hashes": {"sha256": hashlib.sha256(content).hexdigest()}}
    return {"/pkg/": json.dumps({"files": [file]}).encode(), f"/pkg/{WHEEL}": served or content}


def test_credentials_go_to_their_own_host_only_and_never_into_the_cache(serve, tmp_path):
    storage = serve({"/blob": b"wheel"})
    index = serve(index_of(b"wheel", f"http://{storage.host}/blob"))
    serve.settings["index-url"] = f"http://me:p%40ss@{index.host}"
    for _ in range(2):
        assert Index().wheel(Pin("pkg", "1")).read_bytes() == b"wheel"
    assert (index.logins, storage.logins) == (["me:p@ss"] * 2, [""])
    assert not any(b"me:" in file.read_bytes() for file in tmp_path.rglob("*.json"))


def test_netrc(serve, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password word\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    index = serve(index_of(b"wheel"))
    serve.settings["index-url"] = f"http://{index.host}"
    Index().listing("pkg")
    assert index.logins == ["me:word"]


def test_a_download_with_the_wrong_hash_is_not_kept(serve, tmp_path):
    serve.settings["index-url"] = f"http://{serve(index_of(b'wheel', b'other')).host}"
    with pytest.raises(Unavailable, match="hash"):
        Index().wheel(Pin("pkg", "1"))
    assert not list(tmp_path.rglob("*.whl"))


def test_a_locks_own_index_wins_over_a_namesake(serve, tmp_path):
    public, private = serve(index_of(b"theirs")), serve(index_of(b"ours"))
    serve.settings["index-url"] = f"http://{public.host}"
    (tmp_path / "r.txt").write_text(f"-i http://{private.host}\npkg==1\n")
    (tmp_path / "uv.lock").write_text(
        f'version = 1\n[[package]]\nname = "pkg"\nversion = "1"\n'
        f'source = {{ registry = "http://{private.host}" }}\n'
        f'wheels = [{{ hash = "sha256:{hashlib.sha256(b"ours").hexdigest()}" }}]\n'
    )
    for name in ("r.txt", "uv.lock"):
        assert Index().wheel(read_lock(tmp_path / name).pins[0]).read_bytes() == b"ours"


@pytest.mark.parametrize(
    "head",
    ['version = 1\n[[package]]\nsource.registry = "URL"', '[[packages]]\nindex = "URL"'],
)
def test_a_wheel_that_a_lock_found_on_a_page_of_links(serve, tmp_path, head):
    server = serve({f"/links/{WHEEL}": b"ours"})
    serve.settings["index-url"] = f"http://{server.host}"
    text = f'{head}\nname = "pkg"\nversion = "1"\nwheels = [{{ url = "URL/{WHEEL}" }}]\n'
    (tmp_path / "lock").write_text(text.replace("URL", f"http://{server.host}/links"))
    assert Index().wheel(read_lock(tmp_path / "lock").pins[0]).read_bytes() == b"ours"


def test_with_no_place_for_a_cache_a_wheel_is_fetched_all_the_same(serve, tmp_path):
    (tmp_path / "cache").write_text("A file.")
    serve.settings["index-url"] = f"http://{serve(index_of(b'ours')).host}"
    assert Index().wheel(Pin("pkg", "1")).read_bytes() == b"ours"


def test_pips_variables_override_its_files(serve, tmp_path, monkeypatch):
    text = (
        "[global]\nindex-url = /a\nquiet = 3\nfind-links =\n  /b\n  /c\n[download]\nindex-url = /d"
    )
    (tmp_path / "pip.conf").write_text(text)
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", "/e")
    sources = pip_settings.sources_in(pip_settings.read_settings())
    assert (sources.indexes, sources.find_links) == (("/d", "/e"), ("/b", "/c"))


def test_the_wheel_for_the_target_is_chosen():
    tags = ["cp39-cp39-win_amd64", "cp39-cp39-linux_aarch64", "cp312-abi3-linux_aarch64"]
    release = Release("pkg", None, tuple(Link(f"file:///pkg-1-{tag}.whl") for tag in tags))
    targets = [("3.9", "win32"), ("3.9", "linux"), ("3.13", "linux")]
    for tag, (python, platform) in zip(tags, targets, strict=True):
        assert tag in release.best_wheel({"python_version": python, "sys_platform": platform}).url
