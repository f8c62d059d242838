import numpy as np
import pandas as pd
import pytest

import irbench

TOPICS = {"1": "red", "2": "green"}
QRELS = {"1": {"red": 1}, "2": {"green": 1}}


@pytest.mark.parametrize(
    "search",
    [
        lambda text: ["x", text, "y"],
        lambda text: ((doc, np.float32(-n)) for n, doc in enumerate(["x", text, "y"])),
        lambda text: {"y": 1, text: 2, "x": 3},
    ],
)
def test_every_shape_of_result_gives_the_same_ranking(search):
    run = irbench.run_search(search, TOPICS, name="mine", depth=2)
    assert run.to_polars()["doc"].to_list() == ["x", "red", "x", "green"]
    assert irbench.evaluate(QRELS, run, "RR").mean == {"mine": {"RR": 0.5}}


def test_features_and_latency_are_recorded(monkeypatch):
    clock = iter([0, 0.002, 1, 1.004])
    monkeypatch.setattr("irbench.evaluation.search.perf_counter", lambda: next(clock))
    run = irbench.run_search(lambda text: [(7, 1.0, {"parts": [1.0] * len(text)})], TOPICS, metadata={"team": "us"})
    assert [(record.query, record.doc, len(record.values["parts"])) for record in run.features] == [
        ("1", "7", 3),
        ("2", "7", 5),
    ]
    assert (run.metadata["team"], run.metadata["latency_mean_ms"], run.metadata["latency_max_ms"]) == ("us", 3, 4)


@pytest.mark.parametrize("found", [None, "doc", {"a", "b"}, [("a", float("nan"))], [("a", 1), "b"], [1.5], []])
def test_a_result_that_could_be_misread_is_refused(found):
    with pytest.raises(irbench.InputError):
        irbench.run_search(lambda text: found, TOPICS)


def test_a_series_of_counts_is_not_taken_for_ids():
    with pytest.raises(irbench.InputError, match="to_dict"):
        irbench.run_search(lambda text: pd.Series({text: 3, "x": 1}), TOPICS)
    assert irbench.run_search(lambda text: pd.Series([text]), TOPICS).to_polars()["doc"].to_list() == ["red", "green"]


def test_swapped_arguments_are_named():
    with pytest.raises(irbench.UsageError, match="then the topics"):
        irbench.run_search(TOPICS, str.split)
