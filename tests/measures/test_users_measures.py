import json
import os
import subprocess
import sys
from typing import Literal

import numpy as np
import pytest

import irbench
from irbench.core.errors import IrbenchError, UsageError
from irbench.measures import registry

QRELS = {"1": {"a": 1, "b": 2}, "2": {"a": 1}}
RUNS = {"run": {"1": {"x": 3, "a": 2, "b": 2}, "2": {"a": 1}}}


@pytest.fixture(autouse=True)
def _forget_added_measures(monkeypatch):
    monkeypatch.setattr(registry, "_definitions", dict(registry.definitions()))
    monkeypatch.setattr(registry, "_by_spelling", dict(registry._by_spelling))


def means(measures, **options):
    return irbench.evaluate(QRELS, RUNS, measures, **options).mean["run"]


def test_one_function_gets_the_whole_notation(cli):
    @irbench.measure("Harmonic", aliases=["harm"], bounds=(0, np.inf), monotone=True)
    def harmonic(run, cutoff: "int | None" = None, power=1, kind: Literal["a", "b"] = "a"):
        """The sum of one over the rank."""
        top = run.top(cutoff)
        return top.sum(top.relevant / top.rank**power)

    assert means([harmonic, "harm(power=2.0, kind=a)@2", "Harmonic(rel=2,judged_only=True)"]) == pytest.approx(
        {"Harmonic": (5 / 6 + 1) / 2, "Harmonic(power=2)@2": 1.25 / 2, "Harmonic(judged_only=True,rel=2)": 1 / 2}
    )
    ties = irbench.evaluate(QRELS, RUNS, "Harmonic(rel=2)", ties=True).to_json()["runs"][0]["ties"]
    assert ties["mean"]["Harmonic(rel=2)"] == [1 / 6, 1 / 4]
    assert "The sum of one over the rank." in cli("measures").out
    with pytest.raises(UsageError, match="'a' or 'b'"):
        means("Harmonic(kind=c)")


def test_a_notebook_can_declare_a_measure_again():
    for value in (0.25, 0.5):
        irbench.measure("Constant")(lambda run, value=value: np.full(len(run), value))
        assert means("Constant") == {"Constant": value}


@pytest.mark.parametrize(
    ("function", "says"),
    [
        (lambda run: 0.5, "no array.*each of the 2 queries"),
        (lambda run: None, "no array"),
        (lambda run: run.grade, r"shape \(3,\).*run.sum"),
        (lambda run: ["a", "b"], "ValueError"),
        (lambda run: np.array([1, np.inf]), "infinite for query 2"),
        (lambda run: run.grades, "AttributeError.*grades"),
        (lambda run: run.rank.fill(1), "read-only"),
    ],
)
def test_a_bad_function_is_named(function, says):
    irbench.measure("Mine")(function)
    with pytest.raises(IrbenchError, match=f"The measure Mine .*{says}"):
        means("Mine")


@pytest.mark.parametrize(
    ("name", "options", "function", "says"),
    [
        ("ndcg", {}, lambda run: 0, "already stands for"),
        ("P_5", {}, lambda run: 0, "already stands for"),
        ("Mine", {"aliases": ["MAP"]}, lambda run: 0, "already stands for"),
        ("my measure", {}, lambda run: 0, "letters, digits"),
        (len, {}, lambda run: 0, '@measure."Name".'),
        ("Mine", {"better": "high"}, lambda run: 0, "Did you mean higher"),
        ("Mine", {}, lambda: 0, "must take a judged run"),
        ("Mine", {}, lambda run, **options: 0, "only named parameters"),
        ("Mine", {}, lambda run, rel=1: 0, "cannot declare"),
    ],
)
def test_a_bad_declaration_is_refused(name, options, function, says):
    with pytest.raises(UsageError, match=says):
        irbench.measure(name, **options)(function)


def test_an_entry_point_reaches_the_command_line(write, tmp_path):
    write("plug-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: plug\nVersion: 1\n")
    write("plug-1.dist-info/entry_points.txt", "[irbench.measures]\nbroken = not_there\nplug = plug\n")
    write("plug.py", "import irbench\nirbench.measure('Length')(lambda run: run.retrieved)\n")
    files = write("qrels", "1 0 a 1\n"), write("run", "1 Q0 a 1 2 t\n1 Q0 b 2 1 t\n")

    def evaluate(measure):
        command = [sys.executable, "-m", "irbench", "eval", *files, "-m", measure, "--format", "json"]
        return subprocess.run(command, env=os.environ | {"PYTHONPATH": str(tmp_path)}, capture_output=True, text=True)

    assert json.loads(evaluate("Length").stdout)["runs"][0]["mean"] == {"Length": 2}
    unknown = evaluate("Lenght")
    assert unknown.returncode == 2
    assert "Did you mean Length" in unknown.stderr
    assert "The plug-in broken (not_there) did not load" in unknown.stderr
