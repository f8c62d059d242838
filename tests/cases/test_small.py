"""Tiny inputs with hand-worked answers, many of a kind that other evaluators get wrong."""

import json
from pathlib import Path

import pytest

LINES = Path(__file__).with_name("small.jsonl").read_text(encoding="utf-8").splitlines()
each_case = pytest.mark.parametrize("case", [json.loads(line) for line in LINES], ids=lambda case: case["name"])


def measure_options(case):
    return [part for name in case.get("expect", {}) for part in ("-m", name)]


def check(case, outcome):
    if "error" in case:
        assert outcome.status == 1
        assert case["error"].lower() in outcome.err.lower()
        return
    assert outcome.json["runs"][0]["mean"] == pytest.approx(case["expect"], abs=5e-5)
    if case.get("warns"):
        assert outcome.json["warnings"]
        assert "warning" in outcome.err


@each_case
def test_from_files(case, cli, write):
    files = write("qrels.txt", case["qrels"]), write("sys.run", case["run"])
    check(case, cli("eval", *files, *case.get("options", []), *measure_options(case), "--format", "json"))


@each_case
def test_from_the_store(case, cli, write, db, campaign_name):
    where = ("--db", db, "-c", campaign_name)
    files = write("qrels.txt", case["qrels"]), write("sys.run", case["run"])
    outcome = cli("import", *where, *case.get("options", []), "--qrels", *files)
    if outcome.status == 0:
        outcome = cli("eval", *where, *measure_options(case), "--format", "json")
    check(case, outcome)
