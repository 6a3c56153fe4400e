"""Reads PDM's sources, from the project and from PDM's own configuration."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from hatch_patches.releases.documents import Table, listed, read_toml
from hatch_patches.releases.settings.folders import native_user_folder
from hatch_patches.releases.settings.model import Index, IndexSettings
from hatch_patches.releases.urls import as_url, public, with_login, with_variables

_DEFAULT = "pypi"
"""The name of the source that replaces the public index."""


def pdm_settings(root: Path, tool: Table) -> IndexSettings:
    """`tool` is the project's `[tool.pdm]`."""
    if not (tool or (root / "pdm.lock").exists() or (root / "pdm.toml").exists()):
        return IndexSettings()
    sources = {source["name"]: source for source in tool.get("source", ())}
    for name, stored in _stored_sources(root).items():
        sources[name] = {**stored, **sources.get(name, {})}

    settings = IndexSettings()
    for name, source in sorted(sources.items(), key=lambda item: item[0] == _DEFAULT):
        if "url" not in source:
            continue
        url = as_url(with_variables(source["url"].replace("${PROJECT_ROOT}", str(root))), root)
        is_flat = source.get("type") == "find_links"
        index = Index(
            with_login(url, source.get("username"), source.get("password")),
            is_flat=is_flat,
            claims=listed(source, "include_packages"),
            excludes=listed(source, "exclude_packages"),
            only_adds=is_flat,
        )
        is_trusted = str(source.get("verify_ssl")).lower() in ("false", "0")
        settings = settings.then(
            IndexSettings(
                (index,),
                is_complete=name == _DEFAULT,
                trusted_hosts=(urlsplit(public(url)).netloc,) if is_trusted else (),
                certificates=tuple(filter(None, [source.get("ca_certs")])),
                client_certificates=tuple(filter(None, [source.get("client_cert")])),
            )
        )
    return settings


def _stored_sources(root: Path) -> dict[str, dict[str, Any]]:
    """By name, what `pdm config` has stored, and the variables for the default source."""
    user = Path(os.environ.get("PDM_CONFIG_FILE") or native_user_folder("pdm") / "config.toml")
    sources: dict[str, dict[str, Any]] = {_DEFAULT: {}}
    for file in (user, root / "pdm.toml"):
        for key, value in read_toml(file).get("pypi", {}).items():
            name, keys = (key, value) if isinstance(value, dict) else (_DEFAULT, {key: value})
            sources.setdefault(name, {}).update(keys)
    for key in ("url", "username", "password", "verify_ssl"):
        if value := os.environ.get(f"PDM_PYPI_{key.upper()}"):
            sources[_DEFAULT][key] = value
    return sources
