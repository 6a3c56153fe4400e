"""The `patches` command. This is the one place that turns errors into messages and exit codes."""

from __future__ import annotations

import argparse
import gc
import os
import signal
import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import NoReturn

from hatch_patches.cli import output
from hatch_patches.cli.output import Outcome
from hatch_patches.model.errors import (
    PatchesError,
    closest,
    did_you_mean,
    out_of_memory,
    unencodable,
)
from hatch_patches.targets.probe import Probe
from hatch_patches.version import __version__

_JOBS = {
    "write a patch": {
        "fix": "Write the patch that makes a failing import, code or command pass.",
        "add": "Make a patch from an upstream diff, or from what was edited in place.",
        "edit": "Make a scratch copy of an installed package, to change by hand.",
        "commit": "Save the changes in a scratch copy as a patch.",
        "lint": "Validate patch files.",
        "schema": "Print the JSON Schema of a patch file.",
    },
    "put patches into effect": {
        "init": "Set a project up so that installing it is all that a teammate does.",
        "apply": "Apply the patches, all or nothing, and run their checks.",
        "verify": "Fail unless the environment is as the patches say. Writes nothing.",
        "wheel": "Write patched wheels, which pip and uv install as they do any other.",
        "revert": "Restore the original files.",
    },
    "see what is patched": {
        "status": "Show each patch's state.",
        "diff": "Show the change from the original files to the patched ones.",
        "list": "Show the patches that an environment carries. Needs no patch file.",
    },
    "upgrade a patched package": {
        "update": "Carry the patches to new releases, and retire those that upstream has.",
        "matrix": "Try patches against the published releases of their packages.",
    },
    "study imports": {
        "why": "Show what makes a start slow, or every route to a module.",
        "scan": "Find imports that will fail or race, without running any code.",
    },
}
COMMANDS = {name: about for commands in _JOBS.values() for name, about in commands.items()}
"""Each is a module of `commands`, with `configure(parser)` and `run(arguments) -> Outcome`.

One that sets `TAKES_COMMAND` gets the words after `--` as `arguments.command`.
"""

_ABOUT = """\
usage: patches COMMAND [OPTIONS]

Patch installed Python packages from declarative, version-gated patch files.

{jobs}

options:
  -h, --help  Show this help; `patches COMMAND --help` shows a command's.
  --version   Show the version.

exit codes:
  0  all is well
  1  the environment is not as the patches want
  2  bad usage, a bad patch file, or no patch found"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        flags = [word.partition("=")[0] for word in message.split() if word.startswith("--")]
        close = (
            flags and "unrecognized" in message and closest(flags[0], self._option_string_actions)
        )
        raise PatchesError(
            message, f"did you mean `{close}`?" if close else f"see `{self.prog} --help`"
        )


def script() -> int:
    """`main`, for a process of its own."""
    # Imports and syntax trees make many objects and little garbage: collecting is wasted time.
    gc.set_threshold(50_000)
    Probe.trust_this_process()
    signal.signal(signal.SIGTERM, _stop)  # As `docker stop` and CI time-outs send it.
    try:
        return main()
    except OSError:
        # Nobody can read what we say. Without this, Python tries again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    finally:
        gc.freeze()


def _stop(number: int, _: object) -> NoReturn:
    raise KeyboardInterrupt(number)


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    output.prepare()
    if not words or not words[0]:
        print(_about(), file=sys.stderr)
        return 2
    as_json = "--json" in _split(words)[0]
    try:
        outcome = _run(words)
        output.show(outcome, as_json=as_json)
        return 1 if outcome.code else 0
    except BrokenPipeError:
        raise
    except MemoryError as cause:
        cause.__traceback__ = cause.__context__ = None  # Their frames hold the memory.
        gc.collect()
        error = out_of_memory()
    except OSError as cause:
        error = PatchesError(str(cause), "check the path, its permissions and the free space")
    except UnicodeEncodeError as cause:
        error = unencodable(cause)
    except KeyboardInterrupt as cause:
        number = cause.args[0] if cause.args else signal.SIGINT
        error = PatchesError("interrupted", exit_code=128 + number, code="interrupted")
    except PatchesError as cause:
        error = cause
    failure = Outcome(errors=[str(error)], code=error.code, annotations=error.annotations)
    output.show(failure, as_json=as_json)
    return error.exit_code


def _about() -> str:
    sections = [
        "\n".join([f"{job}:", *(f"  {name:<8}{about}" for name, about in commands.items())])
        for job, commands in _JOBS.items()
    ]
    return _ABOUT.format(jobs="\n\n".join(sections))


def _split(words: list[str]) -> tuple[list[str], list[str] | None]:
    """The words before the first `--`, and those after it, if there is one."""
    if "--" not in words:
        return words, None
    at = words.index("--")
    return words[:at], words[at + 1 :]


def _run(words: list[str]) -> Outcome:
    name = words[0]
    if name == "--version":
        return Outcome([f"patches {__version__}"])
    if name in ("-h", "--help", "help"):
        return Outcome([_about()])
    if name.startswith("-"):
        raise PatchesError(f"expected a command, not {name}", "options follow the command")
    if name not in COMMANDS:
        raise PatchesError(f"there is no command {name!r}", did_you_mean(name, COMMANDS))

    command = import_module(f"{__name__}.commands.{name}")
    # Abbreviated flags would stop working the day that a flag is added.
    parser = _Parser(
        prog=f"patches {name}",
        description=COMMANDS[name],
        allow_abbrev=False,
        formatter_class=partial(argparse.HelpFormatter, width=80),  # Spares importing shutil.
    )
    command.configure(parser)
    takes_command = getattr(command, "TAKES_COMMAND", False)
    own, passed_on = _split(words[1:]) if takes_command else (words[1:], None)
    arguments = parser.parse_intermixed_args(own, argparse.Namespace(command=passed_on))
    outcome: Outcome = command.run(arguments)
    return outcome
