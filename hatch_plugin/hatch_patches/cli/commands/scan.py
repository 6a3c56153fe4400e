"""`patches scan`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from hatch_patches.authoring.scan import scan
from hatch_patches.authoring.scan.findings import Finding
from hatch_patches.cli import options, output
from hatch_patches.model.report import counted


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("packages", nargs="+", metavar="PACKAGE", help="an installed distribution")
    parser.add_argument(
        "--write", metavar="DIR", type=Path, help="write a patch there for each safe fix"
    )
    options.add_environment_options(parser)
    options.add_flags(parser, "--json")


def run(arguments: Namespace) -> int:
    environment = options.chosen_environment(arguments)
    findings, files, warnings = scan(environment, arguments.packages)
    fixes: Sequence[Path | str | None] = [None] * len(findings)
    if arguments.write and findings:
        from hatch_patches.authoring.scan.fixes import write_fixes

        fixes = write_fixes(environment, findings, arguments.write.expanduser())
    for warning in warnings:
        output.say(f"warning: {warning}", bad=True)
    if arguments.json:
        entries = [_entry(*pair) for pair in zip(findings, fixes, strict=True)]
        output.print_json({"ok": not findings, "patches": [], "files": files, "findings": entries})
    else:
        output.say(f"environment: {environment}")
        for finding, fix in zip(findings, fixes, strict=True):
            output.say(f"{finding.file}:{finding.line}: {finding.kind}: {finding.message}")
            output.say(f"  hint: {finding.hint}")
            if fix:
                output.say(f"  wrote {fix}" if isinstance(fix, Path) else f"  no safe fix: {fix}")
        count = counted(len(findings), "finding") if findings else "no findings"
        output.say(f"{count} in {counted(files, 'file')}")
    return 1 if findings else 0


def _entry(finding: Finding, fix: Path | str | None) -> dict[str, object]:
    keys = ("kind", "file", "line", "module", "names", "message", "hint")
    return {key: getattr(finding, key) for key in keys} | {
        "package": finding.distribution.name,
        "patch": str(fix) if isinstance(fix, Path) else None,
        "no_patch_because": fix if isinstance(fix, str) else None,
    }
