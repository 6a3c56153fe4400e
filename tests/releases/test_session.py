"""Indexes that pip gets along with, and indexes that fail."""

import hashlib
import shutil
import ssl
from pathlib import Path

import pytest

from hatch_patches.releases.errors import Unreachable
from hatch_patches.releases.finder import Releases
from support.environments import run, snapshot, unavailable


def assert_no_secret_in(tmp_path, *texts):
    kept = snapshot(tmp_path / "cache")
    assert "sesame" not in repr([kept, texts])


@pytest.mark.parametrize("as_json", [False, True])
@pytest.mark.parametrize("gzipped", [False, True])
def test_pages_of_each_kind(public, whose, as_json, gzipped):
    public.as_json, public.gzipped = as_json, gzipped
    public.entries[public.wheel.name] = {"url": f"/a b/{public.wheel.name}", "hashes": None}
    assert whose() == "public"


@pytest.mark.parametrize("status", [429, 503])
def test_a_passing_failure_is_retried(public, whose, status):
    public.failures = [status]
    assert whose() == "public"


@pytest.mark.parametrize("status", [401, 403, 500, 503])
def test_a_failing_index_is_no_reason_to_try_the_next(public, private, whose, monkeypatch, status):
    private.status = status
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", private.url_with("me:sesame"))
    with pytest.raises(Unreachable, match=str(status)) as caught:
        whose()
    assert "sesame" not in str(caught.value)
    assert public.requests == []


def test_a_page_that_makes_no_sense(public, whose):
    public.pages["/simple/pkg/"] = b"\xff\xfe<a"
    with pytest.raises(Unreachable, match="cannot read"):
        whose()


def test_403_means_absent_only_by_the_indexs_own_list(public, private, whose, monkeypatch):
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", private.url)
    private.pages["/simple/"] = b'<a href="PKG/">PKG</a>'
    for failures in ([403, 403], [403, 404], [403]):
        private.failures = failures
        with pytest.raises(Unreachable, match="403"):
            whose()
    assert public.requests == []
    private.pages["/simple/"], private.failures = b'<a href="pkg-b/">pkg-b</a>', [403]
    assert whose() == "public"


def test_a_login_goes_to_its_own_host_only(serve, whose, tmp_path, monkeypatch):
    storage, index = serve("storage"), serve("private", login="me:p@sesame")
    storage.pages["/blob"] = index.wheel.read_bytes()
    index.pages[f"/files/{index.wheel.name}"] = f"{storage.root}/blob"
    monkeypatch.setenv("PIP_INDEX_URL", index.url_with("me:p%40sesame"))
    assert [whose(), whose()] == ["private"] * 2
    assert (index.logins, storage.logins) == (["me:p@sesame"] * 2, [""])
    assert_no_secret_in(tmp_path)


def test_two_logins_on_one_host(private, whose, monkeypatch):
    private.pages["/first/pkg/"] = b""
    private.entries[private.wheel.name] = {"url": private.wheel.name}
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"http://one:1@{private.host}/first")
    monkeypatch.setenv("PIP_INDEX_URL", f"http://two:2@{private.host}/second")
    assert whose() == "private"
    assert private.logins == ["one:1", "two:2", "two:2"]


@pytest.mark.parametrize("user", ["", "me@"])
def test_netrc(serve, whose, tmp_path, monkeypatch, user):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password word\n")
    index = serve("private", login="me:word")
    monkeypatch.setenv("PIP_INDEX_URL", f"http://{user}{index.host}/simple")
    assert whose() == "private"


def test_a_lone_user_name_is_a_token(serve, whose, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", serve("private", login="token:").url_with("token"))
    assert whose() == "private"


@pytest.mark.parametrize("form", ["http://me:sesame@HOST/files/NAME", "/files/NAME?token=sesame"])
def test_a_secret_in_a_files_link_is_used_and_not_kept(public, serve, whose, tmp_path, form):
    store = serve("store", login="me:sesame") if "@" in form else public
    url = form.replace("HOST", store.host).replace("NAME", store.wheel.name)
    public.entries[public.wheel.name] = {"url": url, "hashes": {}}
    store.wheel.rename(hidden := tmp_path / "hidden")
    public.wheel.touch()
    store.pages[f"/files/{store.wheel.name}"] = f"{store.root}/gone?token=sesame"
    with pytest.raises(Unreachable, match="404") as caught:
        whose()
    store.pages[f"/files/{store.wheel.name}"] = hidden.read_bytes()
    assert whose() == store.folder.name
    assert "sesame" in store.logins[-1] + store.requests[-1]
    assert_no_secret_in(tmp_path, str(caught.value))


@pytest.mark.parametrize("algorithm", ["md5", "sha1", "sha256", "sha512", "blake2b"])
@pytest.mark.parametrize("as_json", [False, True])
def test_a_download_with_the_wrong_hash_is_not_kept(public, whose, tmp_path, algorithm, as_json):
    public.as_json, public.algorithm = as_json, algorithm
    public.pages[f"/files/{public.wheel.name}"] = b"other"
    with pytest.raises(Unreachable, match=f"{algorithm} hash"):
        whose()
    assert not list((tmp_path / "cache").rglob("*.whl"))
    public.pages.clear()
    assert whose() == "public"


def test_one_right_hash_does_not_excuse_a_wrong_one(public, whose):
    right = hashlib.sha256(public.wheel.read_bytes()).hexdigest()
    public.as_json = True
    public.entries[public.wheel.name] = {"hashes": {"sha256": right, "sha512": "0" * 128}}
    with pytest.raises(Unreachable, match="sha512"):
        whose()


@pytest.mark.parametrize("algorithm", ["sha256", None])
def test_the_cache_needs_no_index_and_notices_a_swap(public, private, whose, tmp_path, algorithm):
    public.algorithm = algorithm
    assert whose() == "public"
    public.status = 404
    assert whose() == "public"
    [kept] = (tmp_path / "cache").rglob("*.whl")
    shutil.copy(private.wheel, kept)
    public.status = None
    assert whose() == "public"


def test_the_cache_does_not_outlive_a_change_of_index(public, private, whose, monkeypatch):
    assert whose() == "public"
    monkeypatch.setenv("PIP_INDEX_URL", private.url)
    assert whose() == "private"


def test_with_no_place_for_a_cache_a_wheel_is_fetched_all_the_same(public, whose, tmp_path):
    (tmp_path / "cache").write_text("A file.")
    assert whose() == "public"


def test_yanked_releases_and_those_with_no_wheel_for_the_target(public):
    public.entries[public.publish("pkg", "2", {}).name] = {"yanked": "broken"}
    public.publish("pkg", "3", {}, tag="cp27-cp27m-win32")
    public.publish_sdist("pkg", "4", {})
    public.publish("pkg", "4+patched.abc", {})
    assert list(map(str, Releases().versions("pkg"))) == ["1.0", "3", "4"]
    assert list(map(str, Releases().versions("pkg", wheels_only=True))) == ["1.0"]


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """A self-signed one, in a folder under the name that OpenSSL looks for, and its context."""
    if not shutil.which("openssl"):
        unavailable("openssl")
    folder = tmp_path_factory.mktemp("tls")
    new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out c.pem"
    names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    run("openssl", *new.split(), *names.split(), cwd=folder).expect(0)
    run("openssl", "rehash", folder).expect(0)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "c.pem", folder / "key")
    return folder, context


@pytest.mark.parametrize(
    ("variables", "option"),
    [
        ({"PIP_CERT": "~/c.pem"}, ""),
        ({"PIP_CERT": "~"}, ""),
        ({"CURL_CA_BUNDLE": "~/c.pem"}, ""),
        ({"UV_INSECURE_HOST": "https://HOST"}, ""),
        ({}, "--trusted-host HOST"),
        ({}, "--trusted-host=127.0.0.1"),
        ({}, "--pre"),
    ],
)
def test_certificates(serve, whose, certificate, monkeypatch, variables, option):
    index = serve("private", tls=certificate[1])
    monkeypatch.setenv("HOME", str(certificate[0]))
    for name, value in variables.items():
        monkeypatch.setenv(name, value.replace("HOST", index.host))
    Path("r.txt").write_text(f"-i {index.url} {option.replace('HOST', index.host)}\npkg==1.0")
    if option == "--pre":
        with pytest.raises(Unreachable, match="CERTIFICATE_VERIFY_FAILED"):
            whose(lock="r.txt")
    else:
        assert whose(lock="r.txt") == "private"
