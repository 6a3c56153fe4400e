"""Says which names the standard library lacks. It runs with no site-packages on its path."""

from __future__ import annotations

import marshal
import sys


def names_instead(module: str, name: str) -> list[str] | None:
    """What the module holds, if it is sure not to hold this name."""
    try:
        loaded = __import__(module, fromlist=[name])
        return None if hasattr(loaded, name) else dir(loaded)
    except BaseException:
        return None


_, calls = marshal.loads(sys.stdin.buffer.read())
answers = [names_instead(*call) for call in calls]
sys.stdout.flush()
sys.stdout.buffer.write(b"\0answer\0" + marshal.dumps(answers, 2))
