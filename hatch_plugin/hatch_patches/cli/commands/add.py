"""`patches add`."""

import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from hatch_patches.author.backport import backport
from hatch_patches.author.capture import capture
from hatch_patches.author.neighbours import find_neighbours
from hatch_patches.author.reading import read_diff
from hatch_patches.cli import new_patch, options
from hatch_patches.cli.output import Outcome
from hatch_patches.drafts.draft import save_drafts, try_drafts
from hatch_patches.drafts.scratch import find_installed
from hatch_patches.model.errors import PatchesError
from hatch_patches.releases.index import Index, opened
from hatch_patches.releases.links import Unavailable
from hatch_patches.releases.pins import Pin
from hatch_patches.targets.files import Files
from hatch_patches.targets.installed import Installed
from hatch_patches.write.lock import locked


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("package", metavar="PACKAGE", help="an installed distribution")
    parser.add_argument(
        "diff",
        nargs="?",
        metavar="DIFF",
        help="a file, `-` for stdin, or an https link to a commit or pull request "
        "(default: what was edited in place)",
    )
    new_patch.add_options(parser)
    options.add_environment_options(parser)
    options.add_flags(parser, "--json")


def run(arguments: Namespace) -> Outcome:
    environment = options.chosen_environment(arguments, [arguments.package])
    diff = None if arguments.diff is None else read_diff(arguments.diff)
    with locked(environment.folders, exclusive=False), ExitStack() as stack:
        installed = find_installed(environment, arguments.package)
        blank = new_patch.blank_draft(arguments, installed)
        if diff and diff.link:
            blank = blank._replace(keys={"upstream": diff.link, **blank.keys})
        files = installed if diff else stack.enter_context(_published(installed))
        blank = blank._replace(files=files)
        neighbours = find_neighbours(blank, installed, environment, arguments.patches)
        if diff:
            draft, left_out, warnings = backport(blank, installed, diff, neighbours)
        else:
            draft, left_out, warnings = capture(blank, installed, environment, neighbours)
        (result,) = try_drafts([draft]).results.values()
        added = [path for path in result.files if files.original(path) is None]
    written = save_drafts([draft], arguments.patches, new_patch.IN_THE_WAY)

    note = f"wrote {', '.join(map(str, written))}"
    commands = [_apply(arguments)]
    hint = [f"hint: the environment is unchanged until you run `{commands[0]}`"]
    if not diff:
        commands = [*_undo(installed, added, arguments), *commands]
        hint = ["hint: drop the step that made these edits, then swap them for the patch:"]
        hint += [f"  {command}" for command in commands]
    return Outcome(
        [
            f"{draft.id} changes {', '.join(result.files)}",
            *(f"left out: {name} ({why})" for name, why in left_out.items()),
            note,
            *hint,
        ],
        warnings=[*warnings, *result.warning_lines],
        environment=str(environment),
        patches=[result._replace(note=note).as_json()],
        fields={
            "left_out": [{"path": name, "why": why} for name, why in left_out.items()],
            "next": commands,
        },
    )


@contextmanager
def _published(installed: Installed) -> Iterator[Files]:
    """The files of the release's wheel. Raises PatchesError."""
    name, version, interpreter = installed.name, installed.version, installed.interpreter
    if installed.distribution.editable:
        hint = f'in its checkout, run `git diff | patches add {name} - --reason "..."` '
        hint += "with the --python of an environment that has the release"
        raise PatchesError(f"{name} is an editable install", hint, exit_code=1, code="editable")
    try:
        wheel = Index().wheel(Pin(name, version), interpreter.markers)
        with opened(wheel, name, version, interpreter) as files:
            yield files
    except Unavailable as error:
        message = f"the edits cannot be found without the published wheel: {error.message}"
        hint = error.hint or "check the index that `pip config list` shows"
        raise PatchesError(message, hint, exit_code=1, code=error.code) from None


def _apply(arguments: Namespace) -> str:
    words = ["patches", "apply"]
    if arguments.patches != new_patch.DEFAULT_FOLDER:
        words += ["--patches", str(arguments.patches)]
    if python := options.chosen_python(arguments):
        words += ["--python", python]
    for path in arguments.path:
        words += ["--path", path]
    return shlex.join(words)


def _undo(installed: Installed, added: list[str], arguments: Namespace) -> list[str]:
    """The commands that bring back the published files. No installer removes an added one."""
    distribution, python = installed.distribution, str(installed.interpreter.executable)
    installer = distribution.read(f"{distribution.info.name}/INSTALLER") or b""
    commands = [["rm", *(str(distribution.locate(path)) for path in added)]] if added else []
    if installer.strip() == b"uv":
        # An edit through a hard link has changed uv's cache too.
        commands.append(["uv", "cache", "clean", installed.name])
        install = ["uv", "pip", "install", "--python", python, "--reinstall"]
    elif installed.distribution.root.joinpath("pip").is_dir():
        install = [python, "-m", "pip", "install", "--force-reinstall"]
    else:
        install = ["pip", "--python", python, "install", "--force-reinstall"]
    if arguments.path:
        install += ["--upgrade", "--target", str(distribution.root)]
    commands.append([*install, "--no-deps", f"{installed.name}=={installed.version}"])
    return [shlex.join(command) for command in commands]
