from hatch_patches.diagnose.fix.remedies.strictness import *  # noqa: F403
