"""Forked processes: they start with the frameworks imported, and leave no state behind."""

import multiprocessing
import os
import runpy
import socket
import sys
import time
from collections.abc import Callable
from multiprocessing.connection import wait
from pathlib import Path

from exports.launchers import Job

PATIENCE_SECONDS = 600


def run_forked(folder: Path, *tasks: Callable[[], None]) -> None:
    """Side by side. A task that fails prints its traceback, and ends the others."""

    def inside(task: Callable[[], None]) -> None:
        os.chdir(folder)
        task()

    processes = [multiprocessing.get_context("fork").Process(target=inside, args=(task,)) for task in tasks]
    for process in processes:
        process.start()
    deadline = time.monotonic() + PATIENCE_SECONDS
    while running := [process for process in processes if process.exitcode is None]:
        if time.monotonic() > deadline or any(process.exitcode for process in processes):
            for process in running:
                process.kill()
        wait([process.sentinel for process in running], timeout=1)
    assert [process.exitcode for process in processes] == [0] * len(tasks), "see the captured traceback"


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port: int = probe.getsockname()[1]
    return port


def become_rank(job: Job, rank: int, port: int) -> None:
    os.environ.update(job.variables)
    if job.processes:
        place = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": job.processes, "LOCAL_WORLD_SIZE": job.processes}
        os.environ.update({name: str(value) for name, value in place.items()})
        os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT=str(port))


def run_script(job: Job) -> None:
    sys.argv = job.script
    sys.path.insert(0, str(Path.cwd()))
    runpy.run_path(job.script[0], run_name="__main__")
