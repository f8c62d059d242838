import pytest

import irbench
from irbench import Rules


def test_equal_rules_are_equal_however_they_are_spelled():
    assert Rules(rel=2.0, grade_map="2=1, 1=0") == Rules(rel=2, grade_map={1: 0, 2.0: 1})


def test_rules_survive_json():
    rules = Rules(order="rank", rel=0.5, grade_map={-2: 0, 0.5: 3}, depth=10, collection_size=99)
    assert Rules(**rules.to_json()) == rules


@pytest.mark.parametrize(
    ("change", "hint"),
    [
        ({"judged_onyl": True}, "judged_only"),
        ({"order": "scores"}, "score"),
        ({"depth": 0}, "1 or more"),
        ({"depth": 2.5}, "whole number"),
        ({"rel": float("nan")}, "finite"),
        ({"strict": "no"}, "True or False"),
        ({"grade_map": "1"}, "1=0,2=1"),
        ({"grade_map": "1=0,1=2"}, "once"),
    ],
)
def test_a_bad_rule_is_refused_with_a_remedy(change, hint):
    with pytest.raises(irbench.UsageError, match=hint):
        Rules().changed(**change)


def test_a_grade_map_applies_once_to_each_grade():
    results = irbench.evaluate({"q": {"a": 1, "b": 2}}, {"q": {"a": 2, "b": 1}}, "RR", grade_map={2: 1, 1: 0})
    assert results.matrix("RR").item() == 0.5
