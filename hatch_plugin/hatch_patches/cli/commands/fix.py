"""`patches fix`."""

import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from textwrap import indent

from hatch_patches.checks.commands import Command
from hatch_patches.cli import options, programs
from hatch_patches.cli.output import Outcome, progress
from hatch_patches.diagnose.fix import Repair, Step, repair
from hatch_patches.diagnose.fix.history.search import History
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.diagnose.fix.unrun_tests import refuse_unrun_tests
from hatch_patches.drafts.draft import save_drafts
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.keys import DOTTED, BadValue
from hatch_patches.model.patch import Check
from hatch_patches.patchfiles import find_patches, has_patches
from hatch_patches.releases.errors import Unreachable
from hatch_patches.releases.finder import Releases
from hatch_patches.syntax.source import parse
from hatch_patches.targets.project import find_project

TAKES_COMMAND = True


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTIONS] (MODULE | -c CODE | -- COMMAND...)"
    parser.epilog = (
        "After `--` comes a command that fails, such as `pytest`. The import, the code or the "
        "command runs several times: give none that must run only once. If no patch is found, it "
        "also runs with older releases of the packages involved, from your index."
    )
    parser.add_argument("module", metavar="MODULE", nargs="?", help="a module that fails to import")
    parser.add_argument("-c", dest="code", metavar="CODE", help="Python code that fails")
    parser.add_argument(
        "--patches",
        type=Path,
        metavar="FOLDER",
        help="where your patches are, and the new ones go (default: the project's)",
    )
    parser.add_argument(
        "--partial",
        action="store_true",
        help="if a later failure cannot be mended, write the patches for the earlier ones",
    )
    parser.add_argument("--offline", action="store_true", help="do not read or run other releases")
    programs.add_timeout(parser)
    options.add_environment_options(parser)
    options.add_flags(parser, "--json")


def run(arguments: Namespace) -> Outcome:
    program = _program(arguments)
    folder = (arguments.patches or find_project().patches_folder).expanduser()
    if folder.exists() and not folder.is_dir():
        raise PatchesError(f"{folder} is not a folder", "--patches names where the new patches go")
    environment = options.chosen_environment(arguments)
    known = find_patches([folder]) if has_patches(str(folder)) else []
    older = "" if arguments.offline else ", with older releases too if no patch is found"
    progress(f"{_subject(program)} will run several times{older}; the environment is not changed")
    releases = None if arguments.offline else Releases(environment)
    with closing(History(releases, progress)) as history:
        try:
            result = repair(FixSandbox(environment, known, program=program, history=history))
        except Unreachable as error:
            hint = "mend the index's settings, or pass --offline to do without other releases"
            raise PatchesError(error.message, hint, exit_code=1, code=error.code) from None
    if not (result.declined or result.steps):
        refuse_unrun_tests(result.sandbox)
    is_kept = arguments.partial or not result.declined
    files = save_drafts(result.drafts(), folder) if is_kept and result.steps else []
    return _outcome(result, files, with_traceback=not arguments.json)


def _program(arguments: Namespace) -> Check | Command:
    module, code, timeout = arguments.module, arguments.code, arguments.timeout
    command = programs.chosen_command(arguments)
    if [module, code, command].count(None) != 2:
        hint = "as in `patches fix flask_wtf` or `patches fix -- pytest`"
        raise PatchesError("give one of a module, -c CODE and -- COMMAND", hint)
    if command:
        return command
    if code is not None:
        try:
            if not parse(code.encode().decode()).body:
                raise SyntaxError("it is empty")
        except (SyntaxError, UnicodeError) as error:
            raise PatchesError(f"the code after -c is not valid: {error}", "correct it") from None
        return Check(code=code, timeout=timeout)
    if module.endswith(".py") and Path(module).is_file():
        file = shlex.quote(module)
        hint = f"run `patches fix -- python {file}`, or for tests `patches fix -- pytest {file}`"
        raise PatchesError(f"{module} is a file, not a module", hint)
    try:
        return Check(DOTTED.clean(module), timeout=timeout)
    except BadValue as bad:
        hint = "give a module's name, like `a.b.c`, or -c CODE, or -- COMMAND"
        raise PatchesError(bad.message, hint) from None


def _outcome(result: Repair, files: Sequence[Path], with_traceback: bool) -> Outcome:
    declined, history = result.declined, result.sandbox.history
    left = result.left if files else []
    failing = list(dict.fromkeys(name for rest in left for name in rest.functions))
    environment = str(result.sandbox.environment)
    text = [f"environment: {environment}", *_steps(result.steps), *history.learned]
    text += [f"wrote {file}" for file in files]
    if failing:
        text += ["these still fail when they are called:", *(f"  {name}" for name in failing)]
    return Outcome(
        text,
        warnings=[rest.warning for rest in left if rest.warning],
        errors=[_error(result, with_traceback)] if declined else [],
        closing=_closing(result, files),
        code=declined.code if declined else None,
        environment=environment,
        fields={
            "steps": list(map(_entry, result.steps)),
            "written": list(map(str, files)),
            "still_failing": failing,
            "candidates": declined.candidates if declined else [],
            "traceback": result.trace.detail if declined else None,
            "learned": history.learned,
            "pin": result.pin or None,
        },
    )


def _subject(program: Check | Command) -> str:
    return f"`{program}`" if isinstance(program, Command) else "the code"


def _steps(steps: Sequence[Step]) -> Iterator[str]:
    for step in steps:
        yield f"{step.place}: {step.raised}"
        yield from (f"  {change}" for change in step.remedy.changes)
        yield from (f"  evidence: {source}" for source in dict.fromkeys(step.remedy.evidence))


def _entry(step: Step) -> dict[str, object]:
    return {
        "package": step.remedy.site.distribution.name,
        "place": step.place,
        "error": str(step.raised),
        "changes": step.remedy.changes,
        "evidence": list(dict.fromkeys(step.remedy.evidence)),
    }


def _error(result: Repair, with_traceback: bool) -> str:
    assert result.declined
    trace, pin = result.trace, result.pin
    detail = trace.detail if with_traceback and trace.detail.strip() != trace.error else ""
    # A traceback ends with the error.
    failure = "fails:" if detail and trace.error else trace.failure
    lines = [f"{_subject(result.sandbox.program)} {'then ' if result.steps else ''}{failure}"]
    lines += [indent(detail, "  ")] if detail else []
    lines += [result.declined.message, f"hint: {result.declined.hint}"]
    return "\n".join([*lines, f"hint: meanwhile, pin `{pin}`"] if pin else lines)


def _closing(result: Repair, files: Sequence[Path]) -> str:
    subject = _subject(result.sandbox.program)
    if result.declined and files:
        return f"{subject} gets further with what is written, and still fails"
    if result.declined:
        more = "; --partial writes the steps that worked" if result.steps else ""
        return f"nothing is written{more}"
    if files:
        return f"{subject} passes with {'these' if files[1:] else 'it'}: run `patches apply`"
    if pending := [patch.id for layer in result.sandbox.layers.values() for patch in layer.pending]:
        return f"{subject} passes with {', '.join(pending)}, not yet applied: run `patches apply`"
    if isinstance(program := result.sandbox.program, Check) and program.module:
        subject = f"`import {program.module}`"  # `patches fix pytest` has run no test.
    return f"{subject} passes: there is nothing to fix"
