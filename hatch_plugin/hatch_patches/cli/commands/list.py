"""`patches list`."""

import os
import time
from argparse import ArgumentParser, Namespace
from textwrap import indent

from hatch_patches.cli import openvex, options
from hatch_patches.cli.output import Outcome, outcome_of
from hatch_patches.engine.inventory import inventory
from hatch_patches.engine.sources import Sources, load
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.report import Report, Result
from hatch_patches.write.lock import locked


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=["text", "openvex"],
        default="text",
        help="openvex: tell scanners which vulnerabilities the patches' `fixes` name",
    )
    parser.add_argument(
        "--author", default="Unknown Author", help="who makes the OpenVEX statements"
    )
    options.add_environment_options(parser)
    options.add_flags(parser, "--json")


def run(arguments: Namespace) -> Outcome:
    if arguments.json and arguments.format == "openvex":
        raise PatchesError("--json and --format openvex are two formats", "give one of them")
    environment = options.chosen_environment(arguments)
    at_hand = []
    if arguments.format == "openvex" and not Sources().is_absent:
        at_hand = [patch for patch in load(Sources(), (), lambda: environment) if patch.fixes]
    with locked(environment.folders, exclusive=False):
        report = inventory(environment.afresh(), at_hand)
    if arguments.format == "openvex":
        return _as_openvex(report, arguments.author)
    return outcome_of(report)._replace(
        text=[f"environment: {report.environment}", *map(_text, report.patches)],
        patches=[_entry(result) for result in report.patches],
    )


def _text(result: Result) -> str:
    patch = result.definition
    lines = [result.note, *(problem.headline for problem in result.problems)]
    lines.append(f"reason: {' '.join(patch.reason.split())}")
    if patch.upstream:
        lines.append(f"upstream: {patch.upstream}")
    if patch.fixes:
        lines.append(f"fixes: {', '.join(patch.fixes)}")
    details = indent("\n".join(filter(None, lines)), "    ")
    return f"{result.state:<8} {result.id} ({result.package} {result.version})\n{details}"


def _entry(result: Result) -> dict[str, object]:
    patch = result.definition
    words = {"reason": patch.reason, "upstream": patch.upstream, "fixes": patch.fixes}
    return result.as_json() | words


def _as_openvex(report: Report, author: str) -> Outcome:
    epoch = os.environ.get("SOURCE_DATE_EPOCH", "")
    if epoch and not (epoch.isdecimal() and len(epoch) < 12):
        raise PatchesError(f"SOURCE_DATE_EPOCH is {epoch!r}", "set it to seconds since 1970")
    statements, warnings = openvex.statements(report.patches)
    if not statements:
        warnings.append("no patch in effect has `fixes`; OpenVEX wants at least one statement")
    text = openvex.document(statements, author, int(epoch) if epoch else time.time())
    return Outcome([text], warnings=warnings, errors=report.errors, code=report.code)
