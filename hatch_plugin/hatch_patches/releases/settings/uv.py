"""Reads uv's settings: its variables, `uv.toml` and `[tool.uv]`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from functools import partial, reduce
from pathlib import Path

from packaging.markers import Marker

from hatch_patches.model.patch import normalized
from hatch_patches.releases.documents import Table, listed, read_text, read_toml
from hatch_patches.releases.settings.folders import system_folders, user_folder
from hatch_patches.releases.settings.model import Index, IndexSettings
from hatch_patches.releases.urls import as_url, with_login


def uv_settings(root: Path, tool: Table, markers: Mapping[str, str]) -> IndexSettings:
    """`tool` is the project's `[tool.uv]`."""
    layers = [(_variables(), Path()), *_files(root, tool)]
    merged: Table = reduce(lambda higher, lower: {**lower[0], **higher}, layers, {})
    index_of = partial(_index, claims=_claims(tool.get("sources", {}), markers))
    entries = [(entry, folder) for table, folder in layers for entry in _entries(table)]
    first = [index_of(entry, folder) for entry, folder in entries if not entry.get("default")]
    defaults = [index_of(entry, folder) for entry, folder in entries if entry.get("default")]
    # A source may name an index that is otherwise overridden, as by a uv.toml.
    named = (index_of({**entry, "explicit": True}, root) for entry in tool.get("index", ()))
    indexes = dict.fromkeys([*first, *defaults[:1], *(index for index in named if index.claims)])
    return IndexSettings(
        tuple(index for index in indexes if index.is_flat or not merged.get("no-index")),
        logins=tuple(index.url for index in (*first, *defaults)),
        is_complete=bool(defaults or merged.get("no-index")),
        trusted_hosts=tuple(
            host.rpartition("://")[2].rstrip("/")
            for table, _ in layers
            for host in listed(table, "allow-insecure-host")
        ),
        client_certificates=tuple(filter(None, [os.environ.get("SSL_CLIENT_CERT")])),
        shares_names="unsafe" in merged.get("index-strategy", ""),
    )


def _variables() -> Table:
    """uv's variables, in the form of its files."""

    def words(name: str, separator: str | None = None) -> list[str]:
        return list(filter(None, os.environ.get(f"UV_{name}", "").split(separator)))

    def entry(text: str, *, default: bool) -> Table:
        name, url = re.findall(r"(?:([\w.-]+)=)?(.+)", text)[0]
        return {"name": name, "url": url, "default": default}

    table = {
        "index": [
            *(entry(text, default=False) for text in words("INDEX")),
            *(entry(text, default=True) for text in words("DEFAULT_INDEX")),
        ],
        "extra-index-url": words("EXTRA_INDEX_URL"),
        "index-url": os.environ.get("UV_INDEX_URL"),
        "find-links": words("FIND_LINKS", ","),
        "index-strategy": os.environ.get("UV_INDEX_STRATEGY"),
        "allow-insecure-host": words("INSECURE_HOST"),
    }
    return {key: value for key, value in table.items() if value}


def _files(root: Path, tool: Table) -> Iterator[tuple[Table, Path]]:
    """Each table of settings with its folder, the one that counts most first."""
    if named := os.environ.get("UV_CONFIG_FILE"):
        read_text(Path(named))  # One that is named must be there.
        found = [(read_toml(Path(named)), Path(named).parent)]
    elif os.environ.get("UV_NO_CONFIG", "").lower() in ("1", "true", "yes", "on"):
        found = []
    else:
        folders = [user_folder("uv"), *system_folders("uv"), Path("/etc/uv")]
        found = [(read_toml(root / "uv.toml") or tool, root)]
        found += [(read_toml(folder / "uv.toml"), folder) for folder in folders]
    for table, folder in found:
        if not (root / "uv.lock").exists():  # Only `uv pip` reads this one.
            yield table.get("pip", {}), folder
        yield table, folder


def _entries(table: Table) -> Iterator[Table]:
    """The table's indexes, those of the older keys too, in the form of `[[index]]`."""
    yield from ({"url": url, "format": "links"} for url in listed(table, "find-links"))
    yield from table.get("index", ())
    yield from ({"url": url} for url in listed(table, "extra-index-url"))
    if "index-url" in table:
        yield {"url": table["index-url"], "default": True}


def _index(entry: Table, folder: Path, claims: Mapping[str, list[str]]) -> Index:
    name = entry.get("name", "")
    variable = f"UV_INDEX_{re.sub(r'[^A-Z0-9]', '_', name.upper())}"
    login = os.environ.get(f"{variable}_USERNAME"), os.environ.get(f"{variable}_PASSWORD")
    return Index(
        with_login(as_url(entry["url"], folder), *login),
        is_flat=entry.get("format") in ("flat", "links"),
        only_adds=entry.get("format") == "links",
        claims=tuple(claims.get(name, ())),
        excludes=("*",) if entry.get("explicit") else (),
        absent_statuses=listed(entry, "ignore-error-codes"),
    )


def _claims(sources: Table, markers: Mapping[str, str]) -> dict[str, list[str]]:
    """The packages that `[tool.uv.sources]` ties to each named index, for the target."""
    claims: dict[str, list[str]] = {}
    for package, given in sources.items():
        for source in given if isinstance(given, list) else [given]:
            applies = "marker" not in source or Marker(source["marker"]).evaluate(dict(markers))
            if "index" in source and applies:
                claims.setdefault(source["index"], []).append(normalized(package))
    return claims
