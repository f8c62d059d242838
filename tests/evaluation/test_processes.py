"""Results and runs cross between processes, and a fork never hangs."""

import pickle
import subprocess
import sys

import pytest

import irbench

QRELS = {"q1": {"a": 1, "b": 0}, "q2": {"c": 1}}
RUNS = {"poor": {"q1": {"b": 2, "a": 1}}, "good": {"q1": {"a": 1}, "q2": {"c": 1}}}

FORKS = """
import os, signal
from irbench import UsageError, evaluate

def score():
    try:
        print(evaluate({"q": {"a": 1}}, {"q": {"b": 2, "a": 1}}, "RR").mean["run"]["RR"], flush=True)
    except UsageError as error:
        print("spawn" in error.remedy, flush=True)

for _ in range(2):
    if not os.fork():
        signal.alarm(30)
        score()
        os._exit(0)
    os.wait()
    score()
"""


def sent(value):
    return pickle.loads(pickle.dumps(value))


def test_pickled_results_keep_their_scores_but_not_their_rankings(tmp_path):
    results = sent(irbench.evaluate(QRELS, RUNS, ["RR", "all_trec"], ties=True))
    assert [results.mean[run]["RR"] for run in RUNS] == [0.25, 1]
    assert "q2" in results.warnings[0]
    assert results.to_json(curves=True)["runs"][1]["curves"]["pr"]["precision"] == [1] * 101
    assert abs(sent(irbench.compare(results, measures="RR")).pairs[0].difference) == 0.75
    with pytest.raises(irbench.UsageError, match="no rankings"):
        results.scored_runs[0].run.to_polars()


def test_a_pickled_run_outlives_its_file(write):
    path = write("a.jsonl", '{"query": "q1", "doc": "a", "score": 2, "features": {"bm25": 7}}\n')
    packed = pickle.dumps(irbench.read_run(path))
    path.unlink()
    run = pickle.loads(packed)
    assert irbench.evaluate(QRELS, run, "RR").mean == {"a": {"RR": 0.5}}
    assert [record.values for record in run.features] == [{"bm25": 7}]


def test_a_fork_works_after_imports_and_is_refused_after_scoring():
    done = subprocess.run([sys.executable, "-c", FORKS], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["0.5", "0.5", "True", "0.5"]


def test_a_reader_is_refused_after_a_fork_too(monkeypatch):
    irbench.read_qrels(QRELS)
    monkeypatch.setattr("os.getpid", lambda: -1)
    with pytest.raises(irbench.UsageError, match="forked"):
        irbench.read_topics({"q1": "text"})
