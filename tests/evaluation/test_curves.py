import numpy as np
import pytest
from sklearn.metrics import precision_recall_curve, roc_curve

import irbench


def curves(qrels, run, **rules):
    return irbench.evaluate(qrels, run, "AP", **rules).to_json(curves=True)["runs"][0]["curves"]


@pytest.mark.parametrize("seed", range(5))
def test_points_equal_scikit_learns_with_ties(seed):
    random = np.random.default_rng(seed)
    truth, scores = random.integers(0, 2, 40), random.integers(0, 15, 40)
    docs = [f"d{number}" for number in range(40)]
    got = curves(
        {"q": dict(zip(docs, truth.tolist(), strict=True))}, {"q": dict(zip(docs, scores.tolist(), strict=True))}
    )
    fpr, tpr, _ = roc_curve(truth, scores, drop_intermediate=False)
    assert got["per_query"]["q"]["roc"] == {"fpr": pytest.approx(fpr), "tpr": pytest.approx(tpr)}
    precision, recall, _ = precision_recall_curve(truth, scores)
    rises = np.flatnonzero(recall[:-1] > recall[1:])[::-1]
    expected = {"recall": pytest.approx(recall[rises]), "precision": pytest.approx(precision[rises])}
    assert got["per_query"]["q"]["pr"] == expected


def test_mean_curves_by_hand():
    qrels = {"1": {"a": 1, "b": 0, "c": 1, "d": 0}, "2": {"a": 1, "b": 0}}
    got = curves(qrels, {"1": {"a": 3, "b": 2, "c": 1}, "2": {"b": 2, "a": 1}})
    assert got["pr"]["precision"] == pytest.approx([(1 + 1 / 2) / 2] * 51 + [(2 / 3 + 1 / 2) / 2] * 50)
    assert got["roc"]["tpr"] == pytest.approx([1 / 4] * 50 + [1 / 2] * 50 + [1])


def test_documents_not_retrieved_tie_for_last_place_in_the_collection():
    got = curves({"q": {"a": 1, "b": 1}}, {"q": {"x": 3, "a": 2, "y": 1}}, collection_size=12)
    assert got["per_query"]["q"]["roc"] == {"fpr": [0, 0.1, 0.1, 0.2, 1], "tpr": [0, 0, 0.5, 0.5, 1]}


def test_roc_is_null_without_negatives():
    got = curves({"q": {"a": 1}}, {"q": {"a": 1}})
    assert (got["roc"], got["per_query"]["q"]["roc"]) == (None, None)


def test_the_mean_roc_curve_averages_each_querys_interpolated_one():
    random = np.random.default_rng(0)
    truth, scores = random.integers(0, 2, (9, 30)), random.integers(0, 8, (9, 30))
    nested = [{str(q): dict(enumerate(row.tolist())) for q, row in enumerate(rows)} for rows in (truth, scores)]
    levels = np.arange(101) / 100
    expected = np.mean([np.interp(levels, *roc_curve(*pair)[:2]) for pair in zip(truth, scores, strict=True)], axis=0)
    assert curves(*nested)["roc"]["tpr"] == pytest.approx(expected, abs=1e-12)
