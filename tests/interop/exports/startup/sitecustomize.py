"""Python runs this as it starts. It prepares each process that runs a bundle's script, under a launcher or alone."""

import atexit
import sys

if sys.argv[0] == "train.py":
    from exports import cpu_ranks

    cpu_ranks.stand_in_for_gpus("gloo")
    atexit.register(cpu_ranks.watch_training().write)
