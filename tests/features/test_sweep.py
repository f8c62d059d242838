import json

import numpy as np
import pytest
import pytrec_eval
from pytest import approx

from irbench import UsageError, crossval_sweep, evaluate
from tests.features.samples import codes

RIGHT, WRONG = {"a": 2, "b": 1}, {"a": 1, "b": 2}
QRELS = {query: {"a": 1, "b": 0} for query in "wxyz"}
RUNS = {
    "early": {"w": RIGHT, "x": RIGHT, "y": WRONG, "z": WRONG},
    "late": {"w": WRONG, "x": WRONG, "y": RIGHT, "z": RIGHT},
}


def test_the_pick_never_sees_the_held_out_queries():
    result = crossval_sweep(QRELS, RUNS, "RR", split=[["w", "x"], ["y", "z"]])
    assert [fold.chosen for fold in result.folds] == ["late", "early"]
    assert (result.training, result.held_out) == ({"RR": 1}, {"RR": 0.5})
    assert evaluate(QRELS, result.run, "RR").mean == {"sweep": {"RR": 0.5}}
    assert "overfitting" in codes(result)
    assert "trained-on-queries" in codes(evaluate(QRELS, result.folds[0].run))


def test_a_real_sweep_equals_a_loop_over_trec_evals_scores(data, cli, tmp_path):
    qrels, paths = data / "wikitables/qrels.txt", sorted((data / "wikitables/runs").glob("*_field.txt"))
    paths.append(data / "wikitables/runs/WikiTable.txt")
    evaluator = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(qrels.read_text().splitlines()), {"P.5"})
    scored = [evaluator.evaluate(pytrec_eval.parse_run(path.read_text().splitlines())) for path in paths]
    scores = np.array([[each[str(query)]["P_5"] for each in scored] for query in range(1, 61)])
    fold = np.arange(60) // 15
    (tmp_path / "folds.json").write_text(json.dumps([(np.flatnonzero(fold == n) + 1).tolist() for n in range(4)]))
    best = np.array([scores[fold != number].mean(axis=0).round(9).argmax() for number in range(4)])
    arguments = ("-m", "P@5", "--format", "json")
    result = cli(
        "crossval", qrels, *paths, "--split", tmp_path / "folds.json", "-o", tmp_path / "a.run", *arguments
    ).json
    assert [each["chosen"] for each in result["folds"]] == [paths[run].stem for run in best]
    assert result["held_out"]["P@5"] == approx(scores[np.arange(60), best[fold]].mean())
    assert cli("eval", qrels, tmp_path / "a.run", *arguments).json["runs"][0]["mean"] == approx(result["held_out"])


def test_one_run_is_no_sweep():
    with pytest.raises(UsageError, match="two or more"):
        crossval_sweep(QRELS, {"early": RUNS["early"]})
