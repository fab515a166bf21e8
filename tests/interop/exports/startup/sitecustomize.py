"""Python runs this as it starts. It prepares the ranks that a real launcher has started."""

import atexit
import os

if "LOCAL_RANK" in os.environ:
    from exports import cpu_ranks

    cpu_ranks.stand_in_for_gpus("gloo")
    atexit.register(cpu_ranks.watch_training().write)
