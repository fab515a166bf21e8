"""Makes seeded changes to recipes, and checks what Headroom hands back against the tool's own parser.

Usage, from tests/interop: python -m tools.roundtrip TOOL RECIPE...
"""

import difflib
import json
import random
import re
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from exports import tiny
from tools.environments import Json, command_in, headroom, parse

CHANGES = [
    "training.micro_batch=1",
    "training.micro_batch=3",
    "training.grad_accum=5",
    "training.seq_len=1536",
    "training.method=lora",
    "training.method=lora training.lora.rank=64",
    "training.method=lora training.weights=nf4",
    "training.method=full training.weights=null",
    "training.checkpointing=none",
    "training.checkpointing=full",
    "training.checkpointing=offload",
    "training.attention=flash",
    "training.optimizer=adamw_8bit",
    "training.optimizer=adafactor",
    "training.loss=fused",
    "training.packing=true training.attention=flash",
    "strategy=null strategy.engine=ddp",
    "strategy=null strategy.engine=fsdp2",
    "strategy.engine=deepspeed strategy.zero_stage=3",
    "strategy.engine=deepspeed strategy.zero_stage=2 strategy.offload_optimizer=cpu strategy.offload_param=null",
]
# What a plan's missing key stands for.
DEFAULTS = {
    "strategy.engine": "ddp",
    "strategy.offload_optimizer": "none",
    "training.objective": "sft",
    "training.method": "full",
    "training.lora.rank": 8,
    "training.lora.dropout": 0,
    "training.precision": "bf16",
    "training.optimizer": "adamw_fused",
    "training.grad_accum": 1,
    "training.loss": "standard",
    "training.packing": False,
    "training.liger": False,
}


@dataclass
class Case:
    recipe: Path
    changes: list[str]
    folder: Path
    plan: Json = field(default_factory=dict)  # what the returned files import to
    outcome: str = "right"
    detail: str = ""
    is_answered: bool = True


def value_in(plan: Json, key: str) -> Any:
    training = plan.get("training", {})
    derived = {
        "quantized": training.get("weights") if training.get("weights") in ("nf4", "int8") else "no",
        "flash": training.get("attention") == "flash",
        "checkpoints": training.get("checkpointing", "none") != "none",
    }
    value: Any = plan
    for part in key.split("."):
        value = value.get(part) if isinstance(value, dict) else None
    return derived.get(key, DEFAULTS.get(key) if value is None else value)


def sets(assignments: list[str]) -> list[str]:
    return [word for each in assignments for word in ("--set", each)]


def figures(estimate: Json) -> tuple[Any, ...]:
    return estimate["gpu"]["device_bytes"], estimate["host"]["peak_bytes"], estimate["speed"]["step_seconds"]


def stray_lines(before: str, after: str, edits: list[str]) -> list[str]:
    """Lines that were removed or changed, and that no reported edit accounts for."""
    names = [re.split(r"[ :=.]", edit.removeprefix("remove ").removeprefix("--"))[0] for edit in edits]
    old, new = before.splitlines(), after.splitlines()
    kept = {line.rstrip(" \\") for line in new}  # a command's last line loses its backslash with the line after it
    stray = []
    for kind, start, end, _, _ in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        for number in range(start, end if kind != "equal" else start):
            section = next((line for line in old[number::-1] if line[:1].isalpha()), "")
            variable = re.match(r"\w+(?==)", old[number])
            uses = [line for line in old if variable and f"${variable[0]}" in line.replace("{", "")]
            owners = " ".join([old[number], section, *uses])
            only_gains = any(set(old[number].split()) <= set(line.split()) for line in new)  # a command on one line
            if old[number].rstrip(" \\") not in kept and not only_gains and not any(name in owners for name in names):
                stray.append(old[number])
    return stray


def rewrite(case: Case) -> Case:
    """Sets the outcome where Headroom alone shows one."""
    given = headroom("import", case.recipe)["plan"]
    machine = ["hardware.gpu=H100"] + ([] if "model" in given else ["model=Qwen3-8B"])
    machine += [] if "gpus_per_node" in given.get("hardware", {}) else ["hardware.gpus_per_node=8"]
    imported = headroom("import", case.recipe, *sets(machine))["plan"]
    plan = json.dumps(imported)
    wanted = headroom("estimate", "-", *sets(case.changes), text=plan)
    case.is_answered = wanted.get("verdict") in ("fits", "tight", "fails")
    if case.changes and ("error" in wanted or wanted["limit"] == "config"):
        case.outcome = "not a run"
        return case
    changes = sets(machine + case.changes)
    answer = headroom("export", case.recipe, "--format", "recipe", "--bundle", case.folder, *changes)
    if "error" in answer:
        case.outcome, case.detail = "refused", str(answer["error"])
        return case
    returned = case.folder / case.recipe.name
    case.plan = headroom("import", returned, *sets(machine))["plan"]
    gaps = [each["message"] for each in answer["findings"] if each["id"] in ("not_exported", "refused_by_tool")]
    if not case.changes:
        case.outcome = "right" if returned.read_bytes() == case.recipe.read_bytes() else "other bytes"
    elif gaps:
        case.outcome, case.detail = "said to be inexpressible", gaps[0]
    elif figures(got := headroom("estimate", "-", text=json.dumps(case.plan))) != figures(wanted):
        case.outcome, case.detail = "other estimate", f"{figures(got)} for {figures(wanted)}"
    elif stray := stray_lines(case.recipe.read_text(), returned.read_text(), answer["edits"]):
        case.outcome, case.detail = "other lines", str(stray)
    return case


def judge(tool: str, cases: list[Case], model: Path) -> None:
    commands = [(case, command_in(tool, case.folder / case.recipe.name)) for case in cases if case.outcome == "right"]
    runnable = [(case, command | {"folder": str(case.folder)}) for case, command in commands if command]
    refused = {case.recipe for case, command in commands if not command}
    for (case, _), parsed in zip(runnable, parse(tool, [command for _, command in runnable], model), strict=True):
        wrong = {
            k: (value_in(case.plan, k), v) for k, v in parsed.items() if v is not None and value_in(case.plan, k) != v
        }
        if "error" in parsed:
            case.outcome, case.detail = "rejected", parsed["error"]
            refused |= set() if case.changes else {case.recipe}
        elif wrong and case.is_answered:
            case.outcome, case.detail = "misread", f"ours and the tool's: {wrong}"
    for case in cases:
        if case.recipe in refused and case.outcome in ("right", "rejected"):
            case.outcome = "the original is not parsed"


def round_trips(tool: str, recipes: list[Path], folder: Path, each: int) -> list[Case]:
    """For every recipe, no change and then `each` sets of one or two."""
    cases: list[Case] = []
    for recipe in recipes:
        chance = random.Random(recipe.parent.name + recipe.name)
        for number in range(each + 1):
            changes = " ".join(chance.sample(CHANGES, chance.randint(1, 2))).split() if number else []
            cases.append(Case(recipe.resolve(), changes, folder / str(len(cases))))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(rewrite, cases))
    judge(tool, cases, tiny.write_model("llama", folder / "model"))
    return cases


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        results = round_trips(sys.argv[1], [Path(path) for path in sys.argv[2:]], Path(scratch), each=2)
    for result in results:
        if result.detail:
            print(f"{result.outcome}: {result.recipe} {' '.join(result.changes)}: {result.detail[:300]!r}")
    print(json.dumps(Counter(result.outcome for result in results)))
