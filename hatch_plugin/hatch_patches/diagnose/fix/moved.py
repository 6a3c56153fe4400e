from hatch_patches.diagnose.fix.remedies.missing_names import *  # noqa: F403
