"""Tie bounds against every order of the tied documents."""

import random
from itertools import groupby, permutations, product

import numpy as np
import pytest

import irbench
from irbench.measures import tie_search
from irbench.measures.notation import parse_measures
from irbench.measures.ties import has_tie_bounds, tie_bounds, tie_support
from tests.measures.samples import BUILT_IN, generated, judged_run, spellings, words

MEASURES = parse_measures(
    [name for definition in BUILT_IN if tie_support(definition) != "no" for name in spellings(definition, 3)]
    + words("AP(rel=2) P(rel=0)@2 P(judged_only=True) Bpref(rel=2) nDCG(gains={1:5,3:0.5})@4 DCG(gains={0:-1,2:0})")
    + words("nDCG(judged_only=True)@2 NERR8(min_rel=1)@4 AUCPR(interp='davis-goadrich')@4 Rprec(multiple=0.5)")
    + words("infAP(rel=2) infAP(rel=-1) infAP(judged_only=True) G(gains={0:0.5,1:9,2:10,3:0}) G(judged_only=True)")
    + words("BPM(T=1.2)@6 BPM(T=2,min_rel=1)@5 BPM(gains={1:9,2:10,3:2})@9 BPM(T=9)@4 INST(T=0.5) INST(T=3)@5")
    + words("Utility(tp=-1,fn=2)@3 Utility(tn=0.5)@2 Accuracy(rel=2)@2 NPV(judged_only=True)@4 Fallout@1")
)


def every_order(seed):
    """Queries ``case-number``, one for each order of a case's ties. Ids spell the order, and the scores stay tied."""
    rng = random.Random(seed)
    qrels, run = {}, {}
    for case in range(60):
        sizes = rng.choice([(5,), (4, 2), (2, 4), (3, 3), (1, 4, 1), (2, 2, 3)])
        groups = [[rng.choice([None, None, -1, 0, 0, 1, 1, 2, 3]) for _ in range(size)] for size in sizes]
        unretrieved = {"u1": rng.choice([0, 1, 3]), "u2": rng.choice([0, 0, 2])}
        for number, order in enumerate(product(*(dict.fromkeys(permutations(group)) for group in groups))):
            docs = [(-score, grade) for score, group in enumerate(order) for grade in group]
            run[f"{case}-{number}"] = {f"d{9 - place}": score for place, (score, _) in enumerate(docs)}
            judged = {f"d{9 - place}": grade for place, (_, grade) in enumerate(docs) if grade is not None}
            qrels[f"{case}-{number}"] = judged | unretrieved
    return qrels, run


@pytest.mark.parametrize(
    "rules",
    [
        {},
        {"depth": 3},
        {"judged_only": True},
        {"depth": 3, "judged_only": True},
        {"depth": 4, "judged_only": True, "rel": 2},
        {"depth": 2, "collection_size": 20},
    ],
    ids=str,
)
def test_bounds_are_the_extremes_over_all_orders(rules):
    full = judged_run(*every_order(len(str(rules))), **rules)
    cases = [query.split("-")[0] for query in full.judgements.queries]
    sizes = [len(list(group)) for _, group in groupby(cases)]
    starts = np.cumsum([0, *sizes[:-1]])
    assert len(sizes) == 60
    bounds = tie_bounds(full, MEASURES)
    assert len(bounds) >= len(MEASURES) - 6
    for measure in MEASURES:
        if has_tie_bounds(measure, full.rules):
            values = measure.score(full.under_rules())
            extremes = [np.repeat(extreme.reduceat(values, starts), sizes) for extreme in (np.fmin, np.fmax)]
            extremes = np.where(np.isnan(values), np.nan, extremes)
            np.testing.assert_allclose(bounds[measure.name], extremes, atol=1e-12, err_msg=measure.name)


def test_by_hand():
    qrels, run = {"1": {"a": 1, "b": 0}}, {"1": {"x": 9, "a": 1, "b": 1, "c": 1}}
    result = irbench.evaluate(qrels, run, ["RR", "P@2", "OddsRatio"], ties=True).to_json()["runs"][0]
    assert result["ties"]["mean"] == {"RR": [1 / 4, 1 / 2], "P@2": [0, 1 / 2]}


def test_an_order_by_rank_or_file_has_no_ties():
    full = judged_run({"1": {"a": 1}}, {"1": {"b": 1, "a": 1, "c": 1}}, order="file")
    assert [bound[0] for bound in tie_bounds(full, parse_measures("RR"))["RR"]] == [1 / 2, 1 / 2]


@pytest.mark.parametrize(
    ("name", "grades", "better", "worse"),
    [
        ("G", {"a": 10, "b": 9}, "xyab", "xyba"),
        ("BPM@9", {"a": 10, "b": 9}, "xyab", "xyba"),
        ("infAP", {"a": 1, "b": 1, "s": -1}, "axybs", "axysb"),
    ],
)
def test_the_best_order_need_not_have_the_best_document_first(name, grades, better, worse):
    runs = [judged_run({"1": grades}, {"1": {doc: -n for n, doc in enumerate(docs)}}) for docs in (better, worse)]
    (measure,) = parse_measures(name)
    assert measure.score(runs[0]) < measure.score(runs[1])
    tied = judged_run({"1": grades}, {"1": {doc: -min(n, len(worse) - 2) for n, doc in enumerate(worse)}})
    assert tie_bounds(tied, [measure])[measure.name] == (measure.score(runs[0]), measure.score(runs[1]))


def test_ties_of_too_many_grades_are_refused_and_not_guessed():
    docs = {f"d{n}": n + 1 for n in range(40)}
    with pytest.raises(irbench.UsageError, match="Query 1 has too many tied documents"):
        irbench.evaluate({"1": docs}, {"1": dict.fromkeys(docs, 1)}, "G", ties=True)


def test_a_note_names_the_measures_without_bounds():
    results = irbench.evaluate({"1": {"a": 1}}, {"1": {"a": 1}}, "INST INST(T=0.25) G(gains={0:-1})", ties=True)
    assert results.notes[0].startswith("no tie bounds for INST(T=0.25), G(gains={0:-1});")


def test_the_search_gives_the_same_in_batches(monkeypatch):
    full, measures = judged_run(*generated(2, docs=20, grades=(-1, 0, 1, 2, 3))), parse_measures("G infAP BPM(T=2)@9")
    at_once = tie_bounds(full, measures)
    monkeypatch.setattr(tie_search, "_MOST_STATES", 40)
    np.testing.assert_equal(tie_bounds(full, measures), at_once)
