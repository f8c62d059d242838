"""Scores that campaigns and papers published, each to its last printed digit."""

import csv
from collections import defaultdict

import pytest


@pytest.fixture(scope="module")
def published(shared):
    """Rows by qrels and options."""
    with (shared / "cases" / "published.tsv").open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) == 1097
    groups = defaultdict(list)
    for row in rows:
        groups[row["qrels"], row["options"]].append(row)
    return groups


def named_runs(rows, data):
    names = {run: f"run{number}" for number, run in enumerate(dict.fromkeys(row["run"] for row in rows))}
    return names, [f"{name}={data / run}" for run, name in names.items()]


def measure_options(rows):
    return [part for name in dict.fromkeys(row["measure"] for row in rows) for part in ("-m", name)]


def misses(rows, names, result):
    means = {run["name"]: run["mean"] for run in result["runs"]}
    found = [(row, means[names[row["run"]]][row["measure"]]) for row in rows]
    return [
        (row, value)
        for row, value in found
        if abs(value - float(row["value"])) > 0.5 * 10 ** -len(row["value"].partition(".")[2]) + 1e-12
    ]


def test_from_files(published, data, cli):
    for (qrels, options), rows in published.items():
        names, runs = named_runs(rows, data)
        result = cli("eval", data / qrels, *runs, *options.split(), *measure_options(rows), "--format", "json").json
        assert misses(rows, names, result) == []


def test_from_the_store(published, data, cli, db, campaign_name):
    for number, ((qrels, options), rows) in enumerate(published.items()):
        names, runs = named_runs(rows, data)
        where = ("--db", db, "-c", f"{campaign_name}-{number}")
        imported = cli("import", *where, "--qrels", data / qrels, *options.split(), *runs)
        assert imported.status == 0, imported.err
        assert misses(rows, names, cli("eval", *where, *measure_options(rows), "--format", "json").json) == []
