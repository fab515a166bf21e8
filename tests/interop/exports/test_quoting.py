"""Users' text stays text, as bash, shellcheck, PyYAML and Python read the files."""

import ast
import re
import shutil
import subprocess

import pytest
import yaml

from exports import bundles

TEXTS = [
    "two words",
    'it\'s "quoted" and ‘curly’ “too”',  # noqa: RUF001
    "$(touch made) `touch made` ${HOME} $$ $(HOME) \\ ; & | * ~ # ! %1 @{model}",
    "one\n#SBATCH --nodes=99\ntouch made\r\n\ttwo\n",
    "模型/千问 七B 🙂\u2028 \x85\x7f\ufeff",
    "~/models/{a,b}",
    "no",
    "1.10",
    "key: [value] # text",
    "trailing\\",
]


def kubelet_expands(text, variables):
    return re.sub(r"\$\$|\$\((\w+)\)", lambda match: variables.get(match[1], match[0]) if match[1] else "$", text)


@pytest.mark.parametrize("nodes", [1, 2])
@pytest.mark.parametrize("text", TEXTS)
def test_text_stays_text(text, nodes, tmp_path):
    plan = {
        "name": text,
        "model": "Llama-2-7b-hf",
        "model_id": text,
        "hardware": {"gpu": "H100-SXM5-80GB", "gpus_per_node": 2, "nodes": nodes},
        "launch": {"script": text, "args": ["--note", text, ""], "env": {"NOTE": text}, "image": text},
    }
    plan["launch"]["env"]["AROUND"] = text + "${MINE}" + text
    plan["launch"]["secrets"] = ["MINE"]
    secrets = {"MINE": "made up $(HOME)"}
    bundles.export(plan, tmp_path)
    scripts = [tmp_path / "launch.sh", tmp_path / "job.sbatch"]
    commands = [bundles.record(script, secrets) for script in scripts]
    job, *_ = yaml.safe_load_all((tmp_path / "job.yaml").read_text())
    (container,) = job["spec"]["template"]["spec"]["containers"]
    known = {"HOME": "/root"} | secrets
    variables = {each["name"]: kubelet_expands(each["value"], known) for each in container["env"] if "value" in each}
    commands.append(bundles.Command([kubelet_expands(word, known) for word in container["args"]], variables))

    for command in commands:
        at = command.words.index("--model_name_or_path")
        assert command.words[at - 1 : at + 2] == [text, "--model_name_or_path", text]
        assert command.words[-5:] == ["--run_name", text, "--note", text, ""]
        assert command.variables["NOTE"] == text
        assert command.variables["AROUND"] == text + secrets["MINE"] + text
    assert not (tmp_path / "made").exists()
    assert re.findall("^#SBATCH --nodes=.*", scripts[1].read_text(), re.MULTILINE) == [f"#SBATCH --nodes={nodes}"]
    assert (job["metadata"]["annotations"]["headroom/plan"], container["image"]) == (text, text)
    assert re.fullmatch("[a-z]([-a-z0-9]{0,61}[a-z0-9])?", job["metadata"]["name"])
    constants = (
        node for node in ast.parse((tmp_path / "load_model.py").read_bytes()).body if isinstance(node, ast.Assign)
    )
    assert ast.literal_eval(next(constants).value) == text
    assert shutil.which("shellcheck"), "install shellcheck"
    subprocess.run(["shellcheck", *scripts], check=True)
