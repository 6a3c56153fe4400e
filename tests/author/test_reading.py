import http.server
import shutil
import ssl
import threading

import pytest

from hatch_patches.author.reading import read_diff
from hatch_patches.model.errors import PatchesError
from support.environments import run, unavailable

DIFF = b"--- a/src/pkg/a.py\n+++ b/src/pkg/a.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n"
PAGES = {
    "/o/r/pull/7.diff": DIFF,
    "/o/r/commit/abc1234.patch": DIFF,
    "/g/p/-/merge_requests/8.diff": DIFF,
    "/g/p/-/commit/def5678.diff": DIFF,
    "/raw/fix?token=secret": DIFF,
    "/signed.diff?sig=secret": DIFF,
    "/o/r/issues/1": b"<!DOCTYPE html>\n",
    "/cut.diff": DIFF,
}


class Forge(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        port = self.server.server_port
        moved = {"/old/r/pull/7.diff": "/o/r/pull/7.diff", "/plain": f"http://127.0.0.1:{port}/"}
        body = PAGES.get(self.path, b"")
        self.send_response(302 if self.path in moved else 200 if body else 404)
        self.send_header("Location", moved.get(self.path, ""))
        self.send_header("Content-Length", str(len(body) + (self.path == "/cut.diff")))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    if not shutil.which("openssl"):
        unavailable("openssl")
    folder = tmp_path_factory.mktemp("forge")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 "
        "-subj /CN=forge -addext subjectAltName=IP:127.0.0.1 -keyout key -out certificate"
    )
    run(*command.split(), cwd=folder).expect(0)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "certificate", folder / "key")
    with http.server.HTTPServer(("127.0.0.1", 0), Forge) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"https://127.0.0.1:{server.server_port}", folder / "certificate"
        server.shutdown()


@pytest.fixture
def forge(served, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(served[1]))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return served[0]


@pytest.mark.parametrize(
    "path",
    [
        "/o/r/pull/7",
        "/o/r/pull/7/",
        "/o/r/pull/7.diff",
        "/o/r/pull/7/files?w=1#diff-1",
        "/o/r/pull/7/commits/abc1234",
        "/o/r/commit/abc1234",
        "/old/r/pull/7",
        "/g/p/-/merge_requests/8/diffs",
        "/g/p/-/merge_requests/9/diffs?commit_id=def5678",
        "/g/p/-/commit/def5678",
    ],
)
def test_a_page_leads_to_its_diff(forge, path):
    assert read_diff(forge + path)[1:] == (DIFF, forge + path.replace("?w=1", ""))


@pytest.mark.parametrize(
    "path",
    [
        "/o/r/pull/7/files/abc1234..def5678",
        "/o/r/pull/7/changes/abc1234..HEAD",
        "/o/r/pull/7/files/abc1234",
        "/o/r/pull/7/files/abc1234..def5678.diff",
        "/g/p/-/merge_requests/8/diffs?diff_id=5",
        "/g/p/-/merge_requests/8/diffs?diff_id=5&start_sha=abc1234",
        "/g/p/-/merge_requests/8.diff?diff_id=5",
    ],
)
def test_a_page_with_some_of_a_requests_changes_never_gives_them_all(forge, path):
    with pytest.raises(PatchesError, match="only some of the request's changes"):
        read_diff(forge + path)


@pytest.mark.parametrize(
    "query", ["sig=secret", "private_token=secret&a=b", "secret", "a=secret b"]
)
@pytest.mark.parametrize("path", ["/signed.diff", "/o/r/pull/404", "/o/r/pull/7/files/a..b"])
def test_no_query_is_shown_or_saved(forge, path, query):
    try:
        shown = str(read_diff(f"{forge}{path}?{query}#token=secret"))
    except PatchesError as error:
        shown = str(error)
    assert forge + path in shown
    assert "secret" not in shown


def test_no_secret_goes_into_the_patch_file(forge):
    assert read_diff(f"{forge}/raw/fix?token=secret").link == f"{forge}/raw/fix"
    with pytest.raises(PatchesError, match="has a login") as caught:
        read_diff(forge.replace("//", "//me:secret@") + "/o/r/pull/7")
    assert "secret" not in str(caught.value)
    for start in ("https://me:secret/word@", "me:secret@"):
        with pytest.raises(PatchesError) as caught:
            read_diff(forge.replace("https://", start) + "/o/r/pull/7")
        assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/o/r/pull/404", "404"),
        ("/o/r/issues/1", "web page"),
        ("/cut.diff", "cut short"),
        ("/plain", "not https"),
    ],
)
def test_a_link_that_gives_no_diff(forge, path, cause):
    with pytest.raises(PatchesError, match=cause):
        read_diff(forge + path)


def test_only_a_server_that_proves_who_it_is(forge, monkeypatch):
    with pytest.raises(PatchesError, match="not an https link"):
        read_diff(forge.replace("https", "http") + "/o/r/pull/7")
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(PatchesError, match="CERTIFICATE_VERIFY_FAILED"):
        read_diff(f"{forge}/o/r/pull/7")


def test_the_link_becomes_upstream(env, forge):
    env.add("pkg", "1.0", {"pkg/a.py": "x = 1\n"})
    env.patches("add", "pkg", f"{forge}/o/r/pull/7", "--reason", "Two").expect(0)
    assert f'upstream = "{forge}/o/r/pull/7"' in (env.root / "patches/pkg/two.toml").read_text()
    env.patches("apply").expect(0)
    env.run("from pkg.a import x; assert x == 2").expect(0)
