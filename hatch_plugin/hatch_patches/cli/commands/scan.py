"""`patches scan`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hatch_patches.cli import options
from hatch_patches.cli.output import Outcome
from hatch_patches.diagnose.scan import scan
from hatch_patches.diagnose.scan.findings import Finding
from hatch_patches.model.report import counted

if TYPE_CHECKING:
    from hatch_patches.diagnose.scan.fixes import Fix  # It loads all of `fix`.


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("packages", nargs="+", metavar="PACKAGE", help="an installed distribution")
    parser.add_argument(
        "--write", metavar="DIR", type=Path, help="write a patch there for each safe fix"
    )
    options.add_environment_options(parser)
    options.add_flags(parser, "--json")


def run(arguments: Namespace) -> Outcome:
    environment = options.chosen_environment(arguments)
    findings, files, warnings, is_whole = scan(environment, arguments.packages)
    fixes: Sequence[Fix | None] = [None] * len(findings)
    if arguments.write and findings:
        from hatch_patches.diagnose.scan.fixes import write_fixes

        fixes = write_fixes(environment, findings, arguments.write.expanduser())
    text = [f"environment: {environment}"]
    for finding, fix in zip(findings, fixes, strict=True):
        text.append(f"{finding.file}:{finding.line}: {finding.kind}: {finding.message}")
        text.append(f"  hint: {finding.hint}")
        if fix:
            text.append(f"  wrote {fix.file}" if fix.file else f"  no safe fix: {fix.obstacle}")
        if fix and fix.still_failing:
            text.append(f"  these still fail when they are called: {', '.join(fix.still_failing)}")
    count = counted(len(findings), "finding") if findings else "no findings"
    return Outcome(
        [*text, f"{count} in {counted(files, 'file')}"],
        warnings=warnings,
        errors=[] if is_whole else ["the files in these warnings may fail at import"],
        code="findings" if findings or not is_whole else None,
        environment=str(environment),
        fields={"files": files, "findings": list(map(_entry, findings, fixes))},
    )


def _entry(finding: Finding, fix: Fix | None) -> dict[str, object]:
    return {
        "kind": finding.kind,
        "file": finding.file,
        "line": finding.line,
        "module": finding.module,
        "names": finding.names,
        "message": finding.message,
        "hint": finding.hint,
        "package": finding.distribution.name,
        "patch": str(fix.file) if fix and fix.file else None,
        "no_patch_because": fix.obstacle if fix and fix.obstacle else None,
        "still_failing": fix.still_failing if fix else [],
    }
