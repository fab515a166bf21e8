"""launch.sh through DeepSpeed's own launcher, with stubs for ssh and pdsh that start one node on this machine."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from exports import bundles

SECRET = 'made-up "secret" $(touch made) 5%n'
TEXT = "it's $(touch made) `touch made` 100%n\n模型"
STUBS = {
    "ssh": '#!/bin/sh\nfor command; do :; done\ncase $command in *tar*) exec sh -c "$command";; esac\necho 127.0.0.1\n',
    # pdsh joins its words, puts the node's number for "%n", and gives the result to a new shell.
    "pdsh": '#!/bin/bash\nshift 5\ncommand="$*"\n'
    'exec env -i PATH="$PATH" DS_ACCELERATOR=cpu bash -c "${command//%n/0}"\n',
    "sleep": "#!/bin/sh\nexit 0\n",
    "rm": '#!/bin/sh\n[ ! -f seen.json ] || exec /bin/rm "$@"\n',  # the stub node's folder is the launcher's own
}
SCRIPT = "import json, os, sys\njson.dump([sys.argv, dict(os.environ)], open('seen.json', 'w'))\n"


def test_variables_and_arguments_reach_the_ranks(tmp_path):
    arguments = ["--note", TEXT, "--kwargs", '{"a":1,"b":2}', "--url", "https://ana:${MINE}@host/d"]
    plan = {
        "model": "Llama-2-7b-hf",
        "hardware": {"gpu": "H100-SXM5-80GB", "gpus_per_node": 1, "nodes": 2},
        "strategy": {"zero_stage": 3},
        "software": {"launcher": "deepspeed", "expandable_segments": True, "omp_threads": 3},
        "launch": {"script": "mine.py", "args": arguments, "env": {"NOTE": TEXT}, "secrets": ["MINE"]},
    }
    bundles.export(plan, tmp_path)
    (tmp_path / "stubs").mkdir()
    for name, text in STUBS.items():
        (tmp_path / "stubs" / name).write_text(text)
        (tmp_path / "stubs" / name).chmod(0o755)
    own = {"mine.py": SCRIPT, "hostfile": "# two\n\na slots=1\nb slots=1", ".deepspeed_env": "OWN=kept"}
    for name, text in own.items():
        (tmp_path / name).write_text(text)
    path = f"{tmp_path / 'stubs'}:{Path(sys.executable).parent}:{os.defpath}"
    given = {"PATH": path, "HOME": str(tmp_path / "stubs"), "DS_ACCELERATOR": "cpu", "MINE": SECRET}
    done = subprocess.run(["./launch.sh", "a b"], cwd=tmp_path, env=given, capture_output=True, text=True, timeout=600)
    log = done.stdout + done.stderr
    assert done.returncode == 0, log

    words, variables = json.loads((tmp_path / "seen.json").read_text())
    assert words[-7:] == [*arguments[:-1], f"https://ana:{SECRET}@host/d", "a b"]
    expected = {"NOTE": TEXT, "MINE": SECRET, "OWN": "kept", "OMP_NUM_THREADS": "3"}
    assert variables.items() >= (expected | {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}).items()
    # Each node logs its ranks' arguments, whoever starts it.
    assert [line for line in log.splitlines() if "made-up" in line and "spawned with command" not in line] == []
    assert not (tmp_path / "made").exists()
    assert (tmp_path / ".deepspeed_env").read_text() == own[".deepspeed_env"]
    (scratch,) = set(re.findall(r"/dev/shm/launch\.\w+", log))
    assert not Path(scratch).exists()
    subprocess.run(["shellcheck", tmp_path / "launch.sh"], check=True)
