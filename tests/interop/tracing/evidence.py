"""The evidence files. A row holds its plan, so a file is all that is needed to remake it."""

import json
from pathlib import Path

from tracing import gpu
from tracing.plan import Json, complete
from tracing.process import isolated


def read_rows(file: Path) -> list[Json]:
    return [json.loads(line) for line in file.read_text().splitlines()]


def measured(row: Json) -> Json:
    plan = complete(row["plan"])
    return row | {"plan": plan} | isolated(gpu.trace, plan)


def remake(file: Path) -> None:
    file.write_text("".join(json.dumps(measured(row)) + "\n" for row in read_rows(file)))
