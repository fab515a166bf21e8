"""A real validator and Headroom must agree on the installed JSON Schemas."""

import json
import subprocess
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from exports.bundles import PROGRAM

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests/data/format-1"
PLANS = sorted({*ROOT.glob("resources/examples/*.json"), *STORED.glob("*.json")} - {STORED / "inventory.json"})


def validator(name):
    schema = json.loads((ROOT / f"packaging/{name}.schema.json").read_text())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


@pytest.mark.parametrize("path", PLANS, ids=lambda path: path.name)
def test_saved_plans_are_valid(path):
    validator("plan").validate(json.loads(path.read_text()))


def test_inventories_are_valid():
    check = validator("inventory")
    check.validate(json.loads((STORED / "inventory.json").read_text()))
    inputs = sorted(ROOT.glob("tests/data/inventories/*/input*"))
    assert inputs
    for path in inputs:
        check.validate(json.loads(subprocess.check_output([PROGRAM, "inventory", path, "--json"])))


@pytest.mark.parametrize(
    "mistake",
    [
        {"headroom": 2},
        {"trainig": {}},
        {"training": {"micro_batch": 0}},
        {"training": {"micro_batch": 1.5}},
        {"training": {"precision": "nf4"}},
        {"training": {"lora": {"rank": "8"}}},
        {"software": {"torch": 2.1}},
        {"hardware": {"gpu": {"name": "T4", "memory": 16}}},
    ],
    ids=json.dumps,
)
def test_both_refuse(mistake):
    plan = {"model": "gpt2", "hardware": {"gpu": "T4"}} | mistake
    assert not validator("plan").is_valid(plan)
    refusal = subprocess.run([PROGRAM, "estimate", "-"], input=json.dumps(plan), capture_output=True, text=True)
    assert refusal.returncode == 2
