"""`patches why`."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from hatch_patches.authoring import why
from hatch_patches.authoring.why import wording
from hatch_patches.cli import options, output
from hatch_patches.model.keys import DOTTED, BadValue
from hatch_patches.model.patch import Check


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


def run(arguments: Namespace) -> int:
    environment = options.chosen_environment(arguments)
    found = why.explain(environment, arguments.module, arguments.wanted, arguments.timeout)
    if not arguments.json:
        output.say(f"environment: {environment}")
        output.say("\n\n".join(wording.paragraphs(found, all_hops=arguments.all)))
    errors = [wording.fatal(found)] if found.trace.failure else []
    for error in errors:
        output.say(f"\n{error}", bad=True)

    written = why.Written()
    if arguments.write and found.routes:
        written = why.write_cuts(
            environment, found, arguments.write.expanduser(), arguments.timeout
        )
        errors = [f"error: {written.error}"] if written.error else []
        if written.files and not arguments.json:
            output.say("".join(f"\nwrote {file}" for file in written.files))
        for error in errors:
            output.say(f"\n{error}", bad=True)
    if arguments.json:
        files = [str(file) for file in written.files]
        errors = [error.removeprefix("error: ") for error in errors]
        outcome = {"written": files, "errors": errors}
        output.print_json({"ok": not errors, "patches": [], **wording.as_json(found), **outcome})
    return 1 if errors else 0
