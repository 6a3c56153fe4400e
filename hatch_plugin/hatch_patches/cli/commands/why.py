"""`patches why`."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from hatch_patches.authoring import why
from hatch_patches.authoring.why import wording
from hatch_patches.authoring.why.writing import write_cuts
from hatch_patches.cli import options
from hatch_patches.cli.output import Outcome
from hatch_patches.model.keys import DOTTED, BadValue
from hatch_patches.model.patch import Check
from hatch_patches.model.report import Error


def _module(text: str) -> Any:
    try:
        return DOTTED.clean(text)
    except BadValue as bad:
        raise ArgumentTypeError(f"{bad.message}: give a module's name, like `a.b.c`") from None


def _seconds(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or not float(text):
        raise ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
    return float(text)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("module", metavar="A", type=_module, help="the module to import")
    parser.add_argument("wanted", metavar="B", type=_module, help="the module to look for")
    parser.add_argument(
        "--write", metavar="DIR", type=Path, help="write the patches that cut every route there"
    )
    parser.add_argument(
        "--all", action="store_true", help="list every hop when the routes are too many to show"
    )
    parser.add_argument(
        "--timeout",
        metavar="SECONDS",
        type=_seconds,
        default=Check().timeout,
        help="give up on an import after this long (default: %(default)s)",
    )
    options.add_environment_options(parser)
    options.add_flags(parser, "--json")


def run(arguments: Namespace) -> Outcome:
    environment = options.chosen_environment(arguments)
    found = why.explain(environment, arguments.module, arguments.wanted, arguments.timeout)
    paragraphs = list(wording.paragraphs(found, all_hops=arguments.all))
    failure = wording.fatal(found) if found.trace.failure else ""
    error = Error("import-failed", failure.removeprefix("error: ")) if failure else None
    log: list[str] = []
    files: list[Path] = []
    if arguments.write and found.routes:
        # The patches may mend the import, and then its failure is no error of this command.
        log = [failure] if failure else []
        folder = arguments.write.expanduser()
        files, error = write_cuts(environment, found, folder, arguments.timeout)
    if files:
        paragraphs.append("\n".join(f"wrote {file}" for file in files))
    return Outcome(
        [f"environment: {environment}", "\n\n".join(paragraphs)],
        log=log,
        errors=[error.message] if error else [],
        code=error.code if error else None,
        environment=str(environment),
        fields={**wording.as_json(found), "written": list(map(str, files))},
    )
