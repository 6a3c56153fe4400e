"""`patches why`."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from hatch_patches.cli import options
from hatch_patches.cli.output import Outcome
from hatch_patches.diagnose import why
from hatch_patches.diagnose.why import wording
from hatch_patches.diagnose.why.failures import fatal_failures
from hatch_patches.diagnose.why.savings import rank
from hatch_patches.diagnose.why.writing import Written, write_cuts, write_savings
from hatch_patches.model.keys import DOTTED, BadValue
from hatch_patches.model.patch import Check
from hatch_patches.model.report import Error
from hatch_patches.targets.environment import Environment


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
    parser.add_argument(
        "wanted",
        metavar="B",
        nargs="?",
        type=_module,
        help="the module to look for (default: rank what makes importing A slow)",
    )
    parser.add_argument(
        "--write",
        metavar="DIR",
        type=Path,
        help="write there the patches that cut every route to B, or that save the time",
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
    folder = arguments.write.expanduser() if arguments.write else None
    answer = _routes if arguments.wanted else _ranking
    outcome, (files, error) = answer(environment, arguments, folder)
    written = ["\n".join(f"wrote {file}" for file in files)] if files else []
    return outcome._replace(
        text=[f"environment: {environment}", "\n\n".join([*outcome.text, *written])],
        errors=[error.message] if error else [],
        code=error.code if error else None,
        environment=str(environment),
        fields={**outcome.fields, "written": list(map(str, files))},
    )


def _routes(
    environment: Environment, arguments: Namespace, folder: Path | None
) -> tuple[Outcome, Written]:
    found = why.explain(environment, arguments.module, arguments.wanted, arguments.timeout)
    paragraphs = list(wording.paragraphs(found, all_hops=arguments.all))
    outcome = Outcome(paragraphs, fields=wording.as_json(found))
    failure = found.trace.failure and wording.fatal(found.module, found.trace, found.failures)
    if not (folder and found.routes):
        return outcome, Written([], Error("import-failed", failure) if failure else None)
    # The patches may mend the import, and then its failure is no error of this command.
    log = [f"error: {failure}"] if failure else []
    return outcome._replace(log=log), write_cuts(environment, found, folder, arguments.timeout)


def _ranking(
    environment: Environment, arguments: Namespace, folder: Path | None
) -> tuple[Outcome, Written]:
    ranking = rank(environment, arguments.module, arguments.timeout)
    fields = wording.ranking_as_json(ranking)
    if ranking.trace.failure:
        failures = fatal_failures(ranking.trace, environment.interpreter)
        failure = wording.fatal(ranking.module, ranking.trace, failures)
        return Outcome(fields=fields), Written([], Error("import-failed", failure))
    paragraphs = list(wording.ranking_paragraphs(ranking))
    if ranking.deferred and not folder:
        paragraphs.append("hint: `--write patches` writes these deferrals as patches")
    written = write_savings(ranking, folder) if folder else Written([], None)
    return Outcome(paragraphs, fields=fields), written
