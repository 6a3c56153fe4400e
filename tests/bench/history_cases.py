"""The cases of history.py: the patches that Debian 12 carries on some Python packages.

These packages have had a stable or security update, so most of their patches are upstream
commits. apt fetches them from the mirror that it is set up for, and needs no root.
"""

import re
import subprocess
import tarfile
from pathlib import Path
from typing import NamedTuple

SUITE = "bookworm"
PACKAGES = {
    "cairosvg": "cairosvg",
    "djangorestframework": "djangorestframework",
    "gunicorn": "gunicorn",
    "jinja2": "jinja2",
    "joblib": "joblib",
    "pyjwt": "pyjwt",
    "pypdf": "pypdf",
    "python-aiosmtpd": "aiosmtpd",
    "python-asyncssh": "asyncssh",
    "python-filelock": "filelock",
    "python-flask-cors": "flask-cors",
    "python-git": "gitpython",
    "python-h11": "h11",
    "python-idna": "idna",
    "python-markdown": "markdown",
    "python-pymysql": "pymysql",
    "python-urllib3": "urllib3",
    "python-werkzeug": "werkzeug",
    "python-xmltodict": "xmltodict",
    "python-zipp": "zipp",
    "sentry-python": "sentry-sdk",
    "sqlparse": "sqlparse",
    "waitress": "waitress",
    "dacite": "dacite",
    "djoser": "djoser",
    "pypdf2": "pypdf2",
    "python-channels-redis": "channels-redis",
    "python-django-storages": "django-storages",
    "python-pyramid": "pyramid",
    "python3-onelogin-saml2": "python3-saml",
    "setuptools": "setuptools",
    "simpleeval": "simpleeval",
    "twisted": "twisted",
}
"""The name on the index of each Debian source package."""


class Series(NamedTuple):
    package: str
    version: str
    """The upstream release that the patches were made for."""
    diffs: dict[str, bytes]


def download(folder):
    """Yields each package's patches, in Debian's order. `folder` keeps the downloads."""
    folder.mkdir(parents=True, exist_ok=True)
    missing = [name for name in PACKAGES if not any(folder.glob(f"{name}_*.debian.tar.*"))]
    if missing:
        _fetch(missing, folder)
    for source, package in PACKAGES.items():
        archive = max(folder.glob(f"{source}_*.debian.tar.*"))
        version = re.match(r"[^_]+_([\d.]*\d)", archive.name)[1]
        with tarfile.open(archive) as tar:
            files = {entry.name: tar.extractfile(entry).read() for entry in tar if entry.isfile()}
        listed = re.findall(r"(?m)^[^#\s]\S*", files.get("debian/patches/series", b"").decode())
        yield Series(package, version, {name: files[f"debian/patches/{name}"] for name in listed})


def _fetch(names, folder):
    targets = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI) $(RELEASE)"]
    lines = subprocess.check_output(targets, text=True).splitlines()
    mirror = next(line.split()[0] for line in lines if line.endswith(f" {SUITE}"))
    state = Path(folder, "apt").absolute()
    (state / "lists/partial").mkdir(parents=True, exist_ok=True)
    keyring = "signed-by=/usr/share/keyrings/debian-archive-keyring.gpg"
    (state / "sources.list").write_text(f"deb-src [{keyring}] {mirror} {SUITE} main\n")
    apt = ["apt-get", "-qq", f"-oDir::Etc::SourceList={state}/sources.list"]
    apt += [f"-oDir::Cache={state}"]
    apt += [f"-oDir::Etc::SourceParts={state}/lists/partial", f"-oDir::State::Lists={state}/lists"]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "source", "--diff-only", "--only-source", *names], cwd=folder, check=True)
