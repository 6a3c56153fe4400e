"""`patches scan`: imports that will fail or race, found without running a package's code."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import NamedTuple

from hatch_patches.diagnose.scan.findings import Finding, Inspection
from hatch_patches.diagnose.scan.lookup import Lookup
from hatch_patches.diagnose.scan.modules import Modules, without_gc
from hatch_patches.model.report import first_few
from hatch_patches.targets.distribution import Distribution
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.owners import not_installed


class Scan(NamedTuple):
    findings: list[Finding]
    files: int
    warnings: list[str]
    is_whole: bool
    """False if a warning is of a file that may fail at import, though it has no finding."""


def scan(environment: Environment, packages: Sequence[str]) -> Scan:
    """The findings in these installed distributions, by file and line."""
    distributions = list(dict.fromkeys(_installed(environment, name) for name in packages))
    modules = Modules(environment.interpreter, distributions)
    lookup = Lookup(modules)
    inspections = [
        Inspection(environment, distribution, modules, lookup) for distribution in distributions
    ]
    files = [file for inspection in inspections for file in inspection.files.values()]
    with without_gc():
        modules.read(files)
        sites = (site for inspection in inspections for _, site in inspection.unguarded())
        origins = {site.module for site in sites if lookup.needs_parsing(site)}
        modules.read(filter(None, map(modules.file, origins)))
        findings: list[Finding] = []
        for inspection in inspections:
            findings += [*inspection.missing_names(), *inspection.thread_imports()]
    findings.sort(key=lambda finding: (finding.file, finding.line))

    warnings = [
        f"{distribution.name} has no Python source to scan"
        for distribution, inspection in zip(distributions, inspections, strict=True)
        if not inspection.files
    ]
    is_whole = True
    if unread := [file.path for file in files if not modules.summary(file).readable]:
        warnings.append(f"left out what cannot be read or parsed: {first_few(unread)}")
        if environment.interpreter.version > sys.version_info[:2]:
            is_whole = False
            version = "{}.{}".format(*environment.interpreter.version)
            warnings[-1] += f"\nhint: for newer syntax, run `patches` with Python {version}"
    stray = [file.path for file in files if modules.summary(file).has_stray_byte]
    if stray and environment.interpreter.version >= (3, 14):
        is_whole = False
        warnings.append(
            f"Python 3.14 and later import no file with a byte that is not UTF-8: "
            f"{first_few(stray)}\nhint: replace the byte with `replace-text` and `escapes = true`"
        )
    return Scan(findings, len(files) - len(unread), warnings, is_whole)


def _installed(environment: Environment, name: str) -> Distribution:
    if found := environment.find([name]):
        return found
    raise not_installed(environment, name, exit_code=2)
