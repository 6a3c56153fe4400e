"""`patches fix`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import indent

from hatch_patches.cli import options
from hatch_patches.cli.new_patch import DEFAULT_FOLDER
from hatch_patches.cli.output import Outcome
from hatch_patches.diagnose.fix import Repair, Step, repair
from hatch_patches.diagnose.fix.sandbox import Sandbox
from hatch_patches.drafts.draft import save_drafts
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.keys import DOTTED, BadValue
from hatch_patches.model.patch import Check
from hatch_patches.patchfiles import find_patches, has_patches
from hatch_patches.syntax.source import parse


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("module", metavar="MODULE", nargs="?", help="a module that fails to import")
    parser.add_argument("-c", dest="code", metavar="CODE", help="Python code that fails")
    parser.add_argument(
        "--patches",
        type=Path,
        default=DEFAULT_FOLDER,
        metavar="FOLDER",
        help="where your patches are, and the new ones go (default: ./patches)",
    )
    parser.add_argument(
        "--timeout",
        metavar="SECONDS",
        type=float,
        default=Check().timeout,
        help="give up on a run of the code after this long (default: %(default)s)",
    )
    options.add_environment_options(parser)
    options.add_flags(parser, "--json")


def run(arguments: Namespace) -> Outcome:
    check, folder = _check(arguments), arguments.patches.expanduser()
    if folder.exists() and not folder.is_dir():
        raise PatchesError(f"{folder} is not a folder", "--patches names where the new patches go")
    environment = options.chosen_environment(arguments)
    known = find_patches([folder]) if has_patches(str(folder)) else []
    result = repair(Sandbox.open(environment, check, known))

    layers = result.sandbox.layers.values()
    drafts = [] if result.declined else [layer.draft for layer in layers if layer.draft]
    files = save_drafts(drafts, folder)
    remedies = [] if result.declined else [step.remedy for step in result.steps]
    left = {name: rest for remedy in remedies for name, rest in remedy.left.items()}.values()
    failing = list(dict.fromkeys(name for rest in left for name in rest.functions))
    pending = [patch.id for layer in layers for patch in layer.pending]
    text = [f"environment: {environment}", *_steps(result.steps)]
    text += [f"wrote {file}" for file in files]
    if failing:
        text += ["these still fail when they are called:", *(f"  {name}" for name in failing)]
    declined = result.declined
    return Outcome(
        text,
        warnings=[rest.warning for rest in left if rest.warning],
        errors=[_error(result, with_traceback=not arguments.json)] if declined else [],
        closing=_closing(result, files, pending),
        code=declined.code if declined else None,
        environment=str(environment),
        fields={
            "steps": list(map(_entry, result.steps)),
            "written": list(map(str, files)),
            "still_failing": failing,
            "candidates": declined.candidates if declined else [],
            "traceback": result.trace.detail if declined else None,
        },
    )


def _check(arguments: Namespace) -> Check:
    """What is to pass, as the patch's check will hold it."""
    module, code, timeout = arguments.module, arguments.code, arguments.timeout
    if (module is None) == (code is None):
        raise PatchesError("give either a module or -c CODE", "as in `patches fix flask_wtf`")
    if not 0 < timeout < float("inf"):
        raise PatchesError(f"--timeout {timeout:g} is not a number of seconds above 0")
    if code is not None:
        try:
            if not parse(code.encode().decode()).body:
                raise SyntaxError("it is empty")
        except (SyntaxError, UnicodeError) as error:
            raise PatchesError(f"the code after -c is not valid: {error}", "correct it") from None
        return Check(code=code, timeout=timeout)
    if module.endswith(".py") and Path(module).is_file():
        raise PatchesError(f"{module} is a file, not a module", f'pass -c "$(cat {module})"')
    try:
        return Check(DOTTED.clean(module), timeout=timeout)
    except BadValue as bad:
        raise PatchesError(bad.message, "give a module's name, like `a.b.c`, or -c CODE") from None


def _steps(steps: Sequence[Step]) -> Iterator[str]:
    for step in steps:
        yield f"{step.place}: {step.error}"
        yield from (f"  {change}" for change in step.remedy.changes)
        yield from (f"  evidence: {source}" for source in dict.fromkeys(step.remedy.evidence))


def _entry(step: Step) -> dict[str, object]:
    return {
        "package": step.remedy.site.distribution.name,
        "place": step.place,
        "error": step.error,
        "changes": step.remedy.changes,
        "evidence": list(dict.fromkeys(step.remedy.evidence)),
    }


def _error(result: Repair, with_traceback: bool) -> str:
    assert result.declined
    trace = result.trace
    detail = trace.detail if with_traceback and trace.detail.strip() != trace.error else ""
    # A traceback ends with the error.
    failure = "fails:" if detail and trace.error else trace.failure
    lines = [f"the code {'then ' if result.steps else ''}{failure}"]
    lines += [indent(detail, "  ")] if detail else []
    return "\n".join([*lines, result.declined.message, f"hint: {result.declined.hint}"])


def _closing(result: Repair, files: Sequence[Path], pending: Sequence[str]) -> str:
    if result.declined:
        return "nothing is written"
    if files:
        return f"the code passes with {'these' if files[1:] else 'it'}: run `patches apply`"
    if pending:
        return f"the code passes with {', '.join(pending)}, not yet applied: run `patches apply`"
    return "the code passes: there is nothing to fix"
