from hatch_patches.diagnose.fix.remedies.type_hints import *  # noqa: F403
