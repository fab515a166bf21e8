"""Python runs this as it starts. It prepares the ranks that a real launcher has started, or a script run alone."""

import atexit
import os
import sys

if "LOCAL_RANK" in os.environ or sys.orig_argv[1:2] == ["train.py"]:
    from exports import cpu_ranks

    cpu_ranks.stand_in_for_gpus("gloo")
    atexit.register(cpu_ranks.watch_training().write)
