"""Hands a command to its launcher's own parser, and gives what the launcher would start."""

import os
import sys
from dataclasses import dataclass
from unittest.mock import patch

from accelerate.commands import launch
from deepspeed.launcher import runner
from torch.distributed import run

from exports.bundles import Command


@dataclass
class Job:
    script: list[str]  # with its arguments
    variables: dict[str, str]
    processes: int | None  # None: one, outside any process group


def from_torchrun(arguments: object) -> Job:
    config, _, words = run.config_from_args(arguments)
    assert words[0] == "-u"
    return Job(words[1:], dict(os.environ), config.nproc_per_node * config.max_nodes)


def from_accelerate(words: list[str]) -> Job:
    jobs = []

    def alone(command: list[str], env: dict[str, str]) -> object:
        jobs.append(Job(command[1:], env, None))
        return type("Done", (), {"returncode": 0, "wait": lambda _: 0})()

    with (
        patch.object(run, "run", lambda arguments: jobs.append(from_torchrun(arguments))),
        patch.object(launch.subprocess, "Popen", alone),
        patch.object(launch, "_run_subprocess", lambda command, env, _: alone(command, env), create=True),
        patch.object(launch, "check_cuda_p2p_ib_support", lambda: True),
        patch("accelerate.utils.launch.is_port_in_use", lambda _: False),
    ):
        launch.launch_command(launch.launch_command_parser().parse_args(words))
    (job,) = jobs
    return job


def job_of(command: Command) -> Job:
    """Changes this process's environment."""
    os.environ.update(command.variables)
    launcher, *words = sys.argv = command.words
    if launcher == "torchrun":
        return from_torchrun(run.parse_args(words))
    if launcher == "accelerate":
        assert words[0] == "launch"
        return from_accelerate(words[1:])
    if launcher == "deepspeed":
        parsed = runner.parse_args(words)
        script = [parsed.user_script, "--local_rank=0", *parsed.user_args]
        return Job(script, dict(os.environ), parsed.num_gpus * max(1, parsed.num_nodes))
    return Job(words, dict(os.environ), None)
