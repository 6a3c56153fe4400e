from hatch_patches.diagnose.fix.remedies.import_order import *  # noqa: F403
