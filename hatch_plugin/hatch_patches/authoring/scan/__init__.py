"""`patches scan`: imports that will fail or race, found without running a package's code."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import NamedTuple

from hatch_patches.authoring.packages import not_installed
from hatch_patches.authoring.scan.findings import Finding, Inspection
from hatch_patches.authoring.scan.lookup import Lookup
from hatch_patches.authoring.scan.modules import Modules, without_collector
from hatch_patches.targets.distribution import Distribution
from hatch_patches.targets.environment import Environment


class Scan(NamedTuple):
    findings: list[Finding]
    files: int
    warnings: list[str]


def scan(environment: Environment, packages: Sequence[str]) -> Scan:
    distributions = list(dict.fromkeys(_installed(environment, name) for name in packages))
    modules = Modules(environment.interpreter, distributions)
    lookup = Lookup(modules)
    inspections = [Inspection(environment, one, modules, lookup) for one in distributions]
    files = [file for one in inspections for file in one.files.values()]
    with without_collector():
        modules.read(files)
        uses = (use for one in inspections for _, use in one.unguarded())
        origins = {use.module for use in uses if lookup.needs_parsing(use)}
        modules.read(filter(None, map(modules.file, origins)))
        findings = [f for one in inspections for f in (*one.missing_names(), *one.thread_imports())]
    findings.sort(key=lambda finding: (finding.file, finding.line))

    warnings = [
        f"{distribution.name} has no Python source to scan"
        for distribution, inspection in zip(distributions, inspections, strict=True)
        if not inspection.files
    ]
    if unread := [file.path for file in files if not modules.summary(file).readable]:
        shown = ", ".join(unread[:3]) + (f" and {len(unread) - 3} more" if unread[3:] else "")
        warnings.append(f"left out what cannot be read or parsed: {shown}")
        if environment.interpreter.version > sys.version_info[:2]:
            version = "{}.{}".format(*environment.interpreter.version)
            warnings[-1] += f"\nhint: for newer syntax, run `patches` with Python {version}"
    return Scan(findings, len(files) - len(unread), warnings)


def _installed(environment: Environment, name: str) -> Distribution:
    if found := environment.find([name]):
        return found
    raise not_installed(environment, name, exit_code=2)
