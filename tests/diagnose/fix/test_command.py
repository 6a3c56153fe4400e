"""`patches fix` as a whole: what it runs, what it writes, and when it writes nothing."""

import json

import pytest

from hatch_patches.patchfiles.document import read_document
from support.environments import Env, write_files
from support.fixing import declined, fix, mended
from support.in_process import run_in_process

pytestmark = pytest.mark.slow(offline=True)

BROKEN = "from collections import Mapping\n"


def test_breaks_in_a_row_get_a_patch_for_each_distribution(env):
    env.add("dep", "3.0", {"dep.py": BROKEN})
    env.add("app", "1.0", {"app.py": "import dep\nfrom fractions import Fraction, gcd\n" + BROKEN})
    out = env.patches("fix", "app").expect(0).out
    assert "app.py:2: ImportError: cannot import name 'gcd'" in out
    assert "`collections.Mapping` is now `collections.abc.Mapping`" in out
    env.patches("apply").expect(0)
    assert env.states() == {"app/fractions-gcd": "applied", "dep/collections-mapping": "applied"}
    assert 'import = "app"' in (env.root / "patches/app/fractions-gcd.toml").read_text()


def test_nothing_is_written_unless_the_code_passes(env):
    env.add("app", "1.0", {"app.py": BROKEN + "1 / 0\n"})
    report = declined(env, "no-remedy")
    assert [step["place"] for step in report["steps"]] == ["app.py:1"]
    assert "1 / 0" in report["traceback"]
    assert "1 / 0" in env.patches("fix", "app").expect(1).err


@pytest.mark.parametrize(
    "handler",
    ["raise", "raise RuntimeError('no') from None", "raise SystemExit('no')", "import python2"],
)
def test_a_failure_that_a_handler_passes_on(env, handler):
    env.add("app", "1.0", {"app.py": f"try:\n    {BROKEN}except ImportError:\n    {handler}\n"})
    mended(env, probe="from app import Mapping")


def test_the_code_stays_text(env):
    env.add("app", "1.0", {"app.py": BROKEN})
    code = "import app\r\nassert len('\"\"\" \\\\ é') == 7 # ''' \n[[print]]\n"
    report = fix(env, code, exit_code=0)
    env.patches("apply").expect(0)
    assert read_document(env.root / report["written"][0])["check"] == [{"run": code}]


def test_code_that_passes_needs_nothing(env):
    assert "nothing to fix" in env.patches("fix", "json").expect(0).out
    assert not (env.root / "patches").exists()


def test_patches_in_the_folder_count_whether_or_not_they_are_applied(env):
    late = "import time\ndef f():\n    return time.clock()\n"
    env.add("lib", "2.0", {"lib/__init__.py": "", "lib/new.py": "def do_it(): ...\n"})
    env.add("app", "1.0", {"app.py": f"{BROKEN}{late}import lib\ng = lambda: lib.do_it()\n"})
    edit = {"op": "replace-import", "files": "app.py", "module": "collections"}
    env.patch("zz", {**edit, "with": "from collections.abc import Mapping"}, package="app")
    assert "passes with zz, not yet applied" in env.patches("fix", "app").expect(0).out
    mended(env, "import app; app.f()")
    (step,) = fix(env, "import app; app.g()", exit_code=0)["steps"]
    line = int(step["place"].partition(":")[2])
    assert "do_it" in (env.site / "app.py").read_text().splitlines()[line - 1]
    env.patches("apply").expect(0)
    assert list(env.states().values()) == ["applied"] * 3


def test_the_given_code_is_the_users_own(env):
    declined(env, "own-code", BROKEN)
    declined(env, "own-code", "1 / 0")


def test_an_editable_install_and_a_script_are_the_users_own(env):
    write_files(env.root / "src", {"app.py": BROKEN.encode(), "script.py": BROKEN.encode()})
    direct_url = json.dumps({"url": (env.root / "src").as_uri(), "dir_info": {"editable": True}})
    files = {"app.pth": f"{env.root / 'src'}\n", "app-1.0.dist-info/direct_url.json": direct_url}
    env.add("app", "1.0", files)
    assert "src/app.py" in declined(env, "own-code")["errors"][0]
    declined(env, "own-code", f"import runpy; runpy.run_path({str(env.root / 'src/script.py')!r})")


def test_a_missing_distribution_is_to_be_installed(env):
    env.add(
        "app", "1.0", {"app.py": "import pkg_resources\ndef f():\n    pkg_resources.require()\n"}
    )
    assert "install `setuptools" in declined(env, "install-needed")["errors"][0]
    declined(env, "install-needed", "import absent")


def test_pkg_resources_gives_way_only_if_every_use_can(env):
    source = "import pkg_resources\nVERSION = pkg_resources.get_distribution('app').version\n"
    other = "import pkg_resources\npkg_resources.get_distribution('app').location\n"
    env.add("app", "1.0", {"app.py": source})
    env.add("other", "1.0", {"other.py": source, "more.py": other})
    declined(env, "install-needed", "import other")
    mended(env, probe="import app; assert app.VERSION == '1.0'")


def test_code_that_hangs(env):
    env.add("app", "1.0", {"app.py": "import time\ntime.sleep(60)\n"})
    report = declined(env, "no-remedy", "import app", "--timeout", "0.5")
    assert "app.py" in report["traceback"]


@pytest.mark.parametrize(
    "words", [[], ["a", "-c", "b"], ["a b"], ["-c", "("], ["-c", ""], ["a", "--timeout", "nan"]]
)
def test_bad_usage(env, words):
    assert env.patches("fix", *words, "--json").expect(2).json["code"] == "bad-input"


def test_the_advice_to_install_outlasts_a_deferral_that_was_not_enough(tmp_path):
    env = run_in_process(Env(tmp_path, "3.13"))
    files = {
        "app/__init__.py": "import app.kinds\napp.kinds.kind()\n",
        "app/kinds.py": "import imghdr\ndef kind():\n    return imghdr.what(None, b'')\n",
    }
    env.add("app", "1.0", files)
    assert "install `standard-imghdr`" in declined(env, "install-needed")["errors"][0]


def test_an_extension_that_was_built_for_another_release(env):
    env.add("app", "1.0", {"app.py": "raise ImportError('app.so: undefined symbol: lib_f')\n"})
    declined(env, "install-needed")


def test_bad_syntax_in_a_package_is_not_the_users_fault(env):
    env.add("app", "1.0", {"app.py": "print 'old'\n"})
    assert "not written for this Python" in declined(env, "no-remedy")["errors"][0]
