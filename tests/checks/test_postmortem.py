"""A failure as data, and what the failed process says of names."""

from hatch_patches.checks.postmortem import Question
from hatch_patches.checks.trace import examine
from hatch_patches.model.patch import Check
from hatch_patches.targets.opening import open_environment


def examined(env, code, questions=()):
    interpreter = open_environment(str(env.python), []).interpreter
    return examine(interpreter, Check(code=code), questions)


def test_the_cause_of_an_exit_comes_first(env):
    source = "try:\n    from os import gone\nexcept ImportError:\n    raise SystemExit('no')\n"
    env.add("app", "1.0", {"app.py": source})
    cause, last = examined(env, "import app").raised
    assert (cause.kinds[0], cause.name, cause.frames[-1].line) == ("ImportError", "gone", 2)
    assert str(last) == "SystemExit: no"


def test_an_attribute_error_names_the_classes_of_its_object(env):
    (raised,) = examined(env, "import threading; threading.Timer(1, id).gone").raised
    assert raised.name == "gone"
    assert "threading.Thread" in raised.classes


def test_the_failed_process_answers_questions(env):
    questions = [Question("os.path.join"), Question("posixpath.join"), Question("json.gone.x")]
    first, second, third = examined(env, "1 / 0", questions=questions).answers.values()
    assert (first.kind, first.module, first.identity) == ("function", "os.path", second.identity)
    assert (third.missing, third.module) == ("json.gone", "json")
