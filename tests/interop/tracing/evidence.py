"""The evidence files. A row holds its plan, so a file is all that is needed to remake it."""

import json
from pathlib import Path

from tracing import gpu, host, models
from tracing.plan import Json, complete
from tracing.process import isolated


def read_rows(file: Path) -> list[Json]:
    return [json.loads(line) for line in file.read_text().splitlines()]


def measured(row: Json) -> Json:
    plan = complete(row["plan"])
    return row | {"plan": plan} | (host.measure(plan) if row["source"] == "trace-host" else isolated(gpu.trace, plan))


def counted(shape: Json) -> Json:
    """`total` is what AutoModelForCausalLM builds, which for some multimodal families is the text model alone."""

    def adapters(lora: Json) -> int | None:
        try:
            return models.count_parameters(shape, lora)
        except ValueError:  # PEFT has no default targets for this family
            return None

    return {
        "config": shape,
        "total": models.count_parameters(shape),
        "total_with_towers": models.count_with_towers(shape),
        "lora_r8_default": adapters({"rank": 8}),
        "lora_r16_all_linear": adapters({"rank": 16, "targets": "all-linear"}),
    }


def remake(file: Path) -> None:
    if file.suffix == ".json":
        counts = {name: counted(entry["config"]) for name, entry in json.loads(file.read_text()).items()}
        lines = [f" {json.dumps(name)}: {json.dumps(entry)}" for name, entry in counts.items()]
        file.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    else:
        file.write_text("".join(json.dumps(measured(row)) + "\n" for row in read_rows(file)))
