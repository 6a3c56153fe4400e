"""Reads pip's settings from its files and variables. No pip need be installed."""

from __future__ import annotations

import configparser
import os
from collections.abc import Sequence
from pathlib import Path

from hatch_patches.releases.documents import bad_file, read_text
from hatch_patches.releases.settings.folders import native_user_folder, system_folders, user_folder
from hatch_patches.releases.settings.model import PUBLIC_INDEX, Index, IndexSettings
from hatch_patches.releases.urls import as_url, is_missing, local_path

_SECTIONS = ("global", "install", "download")
"""A later one overrides an earlier one."""
_BUNDLE_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def pip_settings(prefix: str) -> IndexSettings:
    """`prefix` is the environment's folder, which may hold a pip.conf."""
    options = _options(prefix)

    def urls(name: str) -> list[str]:
        return [as_url(place, Path()) for place in options.get(name, "").split()]

    # A machine's settings may name folders that only some machines have.
    links = [url for url in urls("find-links") if not is_missing(url)]
    if options.get("no-index", "").lower() in ("1", "true", "yes", "on", "y", "t"):
        indexes = pip_indexes(links)
    else:
        main = as_url(options["index-url"], Path()) if "index-url" in options else PUBLIC_INDEX
        indexes = pip_indexes(links, [*urls("extra-index-url"), main])
    proxy = options.get("proxy")
    timeout = options.get("timeout") or options.get("default-timeout")
    return IndexSettings(
        indexes,
        is_complete=True,
        trusted_hosts=tuple(options.get("trusted-host", "").split()),
        certificates=tuple(filter(None, [options.get("cert"), *map(os.getenv, _BUNDLE_VARIABLES)])),
        client_certificates=tuple(filter(None, [options.get("client-cert")])),
        proxy=proxy if not proxy or "://" in proxy else f"http://{proxy}",
        timeout=float(timeout) if timeout else None,
        retries=int(options["retries"]) if "retries" in options else None,
    )


def pip_indexes(find_links: Sequence[str], urls: Sequence[str] = ()) -> tuple[Index, ...]:
    return (
        *(Index(url, is_flat=True, only_adds=True, needs_https=True) for url in find_links),
        *(Index(url, only_adds=bool(local_path(url)), needs_https=True) for url in urls),
    )


def _options(prefix: str) -> dict[str, str]:
    sections: dict[str, dict[str, str]] = {name: {} for name in _SECTIONS}
    for file in filter(os.path.isfile, _files(prefix)):
        parser = configparser.RawConfigParser()
        try:
            parser.read_string(read_text(file))
        except configparser.Error as error:  # Its message would quote a line, password and all.
            raise bad_file(file, f"cannot be parsed: {type(error).__name__}", "mend it") from None
        for name in sections.keys() & parser.sections():
            sections[name] |= {_option(key): value for key, value in parser.items(name)}
    variables = {_option(key[4:]): text for key, text in os.environ.items() if key[:4] == "PIP_"}
    layers = (*sections.values(), variables)
    return {name: value for layer in layers for name, value in layer.items() if value}


def _option(key: str) -> str:
    return key.lower().replace("_", "-").removeprefix("--")


def _files(prefix: str) -> list[Path]:
    """A later one overrides an earlier one."""
    named = os.environ.get("PIP_CONFIG_FILE", "")
    if named == os.devnull:
        return []
    user = [Path(os.path.expanduser("~/.pip")), user_folder("pip"), native_user_folder("pip")]
    folders = [*system_folders("pip"), Path("/etc"), *([] if os.path.exists(named) else user)]
    return [*(folder / "pip.conf" for folder in (*folders, Path(prefix))), Path(named)]
