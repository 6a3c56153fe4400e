"""`patches why`."""

import gc
import re
import shutil
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from hatch_patches.cli import options, programs
from hatch_patches.cli.output import Outcome, progress
from hatch_patches.diagnose import why
from hatch_patches.diagnose.why import wording
from hatch_patches.diagnose.why.savings import rank
from hatch_patches.diagnose.why.writing import Written, write_cuts, write_savings
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.keys import DOTTED, BadValue
from hatch_patches.model.report import Error
from hatch_patches.targets.environment import Environment

TAKES_COMMAND = True
_OBJECTS_PER_COLLECTION = 500_000  # The search holds many trees, which each one has to visit.


def _module(text: str) -> Any:
    try:
        return DOTTED.clean(text)
    except BadValue as bad:
        raise ArgumentTypeError(f"{bad.message}: give a module's name, like `a.b.c`") from None


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTIONS] (A [B] | -- COMMAND...)"
    parser.epilog = (
        "After `--` comes a command whose start is slow, such as `mlflow --help`. The import or "
        "the command runs many times: give none that must run only once."
    )
    parser.add_argument("module", metavar="A", nargs="?", type=_module, help="the module to import")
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
        "--until",
        metavar="URL",
        help="for a server: end each run of the command when this answers, and compare the answers",
    )
    parser.add_argument(
        "--thorough", action="store_true", help="try every deferral, however long that takes"
    )
    programs.add_timeout(parser)
    options.add_environment_options(parser)
    options.add_flags(parser, "--json")


def run(arguments: Namespace) -> Outcome:
    if (programs.chosen_command(arguments) is None) == (arguments.module is None):
        hint = "as in `patches why mlflow` or `patches why -- mlflow --help`"
        raise PatchesError("give either a module or -- COMMAND", hint)
    if arguments.until and not (arguments.command and re.match(r"https?://", arguments.until)):
        hint = "as in `patches why --until http://127.0.0.1:8000/ -- uvicorn app:app`"
        raise PatchesError("--until takes an http URL, and needs -- COMMAND", hint)
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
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
    trace = found.trace
    failure = trace.failure and wording.fatal(found.module, trace, environment.interpreter)
    if not (folder and found.routes):
        return outcome, Written([], Error("import-failed", failure) if failure else None)
    # The patches may mend the import, and then its failure is no error of this command.
    log = [f"error: {failure}"] if failure else []
    return outcome._replace(log=log), write_cuts(environment, found, folder, arguments.timeout)


def _status(text: str) -> None:
    """Shows a terminal what is going on, in one line that the next takes the place of."""
    if sys.stderr.isatty():
        line = text[: shutil.get_terminal_size().columns - 1]
        print(f"\r\033[K{line}", end="", file=sys.stderr, flush=True)


def _ranking(
    environment: Environment, arguments: Namespace, folder: Path | None
) -> tuple[Outcome, Written]:
    if command := programs.chosen_command(arguments):
        command = command._replace(until=arguments.until or "")
        progress(f"`{command}` will run many times; the environment is not changed")
    try:
        ranking = rank(
            environment,
            command or arguments.module,
            arguments.timeout,
            _status,
            thorough=arguments.thorough,
        )
    finally:
        _status("")
    fields = wording.ranking_as_json(ranking)
    if ranking.trace.failure and not command:
        failure = wording.fatal(arguments.module, ranking.trace, environment.interpreter)
        return Outcome(fields=fields), Written([], Error("import-failed", failure))
    paragraphs = list(wording.ranking_paragraphs(ranking))
    if not ranking.is_complete:
        paragraphs.append("hint: the search was cut short; --thorough takes the time that it needs")
    if ranking.patches.kept and not folder:
        paragraphs.append("hint: `--write patches` writes these deferrals as patches")
    written = write_savings(ranking, folder) if folder else Written([], None)
    return Outcome(paragraphs, fields=fields), written
