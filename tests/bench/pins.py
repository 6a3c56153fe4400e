"""What ten times the pins cost `wheel` and `update --check`. See docs/figures/wheels.md.

Usage: .venv/bin/python tests/bench/pins.py [PINS]
"""

import os
import resource
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.environments import PATCHES, build_wheel, run, write_files

HASH = "0" * 64
PINS_FOR_A_PATCH = 20
PATCH = """\
package = "p{}"
versions = "1"
unless = "win"
reason = "The benchmark needs it."

[[edit]]
op = "add-import"
files = "m.py"
code = "import os"
"""


def requirements(count):
    loose = "".join(f"p{n}>=1\n" for n in range(count))
    return {"lock": f"-c pins\n{loose}", "pins": "".join(f"p{n}==1\n" for n in range(count))}


def uv(count):
    def package(n):
        needs = (f'{{ name = "p{k}", marker = "os_name != \'{k % 9}\'" }}' for k in (n + 1, n + 2))
        return f'[[package]]\nname = "p{n}"\nversion = "1"\ndependencies = [{", ".join(needs)}]\n'

    return {
        "lock": f'version = 1\nrequires-python = ">=3.10"\n{"".join(map(package, range(count)))}'
    }


def poetry(count):
    def package(n):
        files = f'files = [{{ hash = "sha256:{HASH}" }}]\n' if n % PINS_FOR_A_PATCH else ""
        return f'[[package]]\nname = "p{n}"\nversion = "1"\n{files}'

    return {"lock": "".join(map(package, range(count)))}


def cpu_seconds(folder, *words):
    def so_far():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    variables = {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": 1, "PIP_FIND_LINKS": "index"}
    start = so_far()
    run(PATCHES, *words, "--lock=lock", cwd=folder, env=variables).expect(0)
    return so_far() - start


def measure(shape, count):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_files(folder, shape(count))
        for n in range(0, count, PINS_FOR_A_PATCH):
            build_wheel(folder / "index", f"p{n}", "1", {"m.py": "x = 1\n"})
            write_files(folder, {f"patches/p{n}.toml": PATCH.format(n)})
        commands = ("wheel", "--out=out"), ("update", "--check")
        return [cpu_seconds(folder, *words) for words in commands]


def main(count="700"):
    print(f"| Lock | Command | {count} pins | Ten times | Ratio |")
    for shape in (requirements, uv, poetry):
        few, many = (measure(shape, int(count) * factor) for factor in (1, 10))
        for command, low, high in zip(("wheel", "update --check"), few, many, strict=True):
            figures = f"{low:.1f} s | {high:.1f} s | {high / low:.1f}"
            print(f"| {shape.__name__} | `{command}` | {figures} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
