"""Our scores against those of independent tools."""

import csv
import gzip
import os
import random
from collections import defaultdict

import ir_measures
import numpy as np
import pyndeval
import pytest
import pytrec_eval
from sklearn import metrics

import irbench
from irbench.measures.notation import parse_measure
from tests.measures.samples import assert_agree, generated, judged_run, scores, untied, words

# pytrec_eval rounds recall levels, which only `irbench trec-eval` copies, and gives logarithms for the geometric means.
TREC_MEASURES = words("""num_ret num_rel num_rel_ret num_nonrel_judged_ret map Rprec bpref recip_rank P recall infAP
    Rprec_mult utility binG G ndcg ndcg_rel ndcg_cut map_cut relative_P success set_P set_relative_P
    set_recall set_map set_F""")


def by_measure(per_query):
    turned = defaultdict(dict)
    for query, values in per_query.items():
        for name, value in values.items():
            turned[name][query] = value
    return turned


@pytest.mark.parametrize(("seed", "rel", "judged_only"), [(1, 1, False), (2, 2, False), (3, 1, True), (4, 3, True)])
def test_pytrec_eval(seed, rel, judged_only):
    qrels, run = generated(seed, grades=(-1, 0, 0, 0, 1, 1, 2, 3))
    asked = {*TREC_MEASURES, *(["Rndcg"] if rel == 1 else [])}
    peer = pytrec_eval.RelevanceEvaluator(qrels, asked, relevance_level=rel, judged_docs_only_flag=judged_only)
    theirs = by_measure(peer.evaluate(run))
    judged = judged_run(qrels, run, rel=rel, judged_only=judged_only)
    assert len(theirs) > 75
    for name, values in theirs.items():
        assert_agree(scores(name, judged), values)


def test_pytrec_eval_on_geometric_means_and_exact_recall_levels():
    qrels, run = generated(5)
    theirs = by_measure(pytrec_eval.RelevanceEvaluator(qrels, {"gm_map", "gm_bpref", "iprec_at_recall"}).evaluate(run))
    means = irbench.evaluate(qrels, {"run": run}, ["gm_map", "gm_bpref"]).mean["run"]
    for ours, name in (("GMAP", "gm_map"), ("GMBpref", "gm_bpref")):
        assert means[ours] == pytest.approx(np.exp(np.mean(list(theirs[name].values()))), abs=1e-9)
    for name in ("iprec_at_recall_0.00", "iprec_at_recall_0.50", "iprec_at_recall_1.00"):
        assert_agree(scores(name, judged_run(qrels, run)), theirs[name])


def complete(seed):
    """Runs that rank exactly the judged documents, as scikit-learn expects."""
    rng = random.Random(seed)
    qrels = {str(q): {f"d{n}": rng.choice([0, 0, 1, 2]) for n in range(rng.randint(4, 30))} for q in range(20)}
    qrels = {query: docs | {"yes": 1, "no": 0} for query, docs in qrels.items()}
    return qrels, {query: {doc: float(rng.randrange(6)) for doc in docs} for query, docs in qrels.items()}


def by_scikit_learn(function, qrels, run):
    return {
        q: function(np.array(list(docs.values())), np.array([run[q][d] for d in docs])) for q, docs in qrels.items()
    }


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("AUCPR", lambda grade, score: metrics.average_precision_score(grade > 0, score)),
        ("AUCROC", lambda grade, score: metrics.roc_auc_score(grade > 0, score)),
    ],
)
def test_scikit_learn_with_ties(name, function):
    qrels, run = complete(1)
    assert_agree(scores(name, judged_run(qrels, run)), by_scikit_learn(function, qrels, run))


def test_scikit_learn_with_unretrieved_documents_tied_last():
    qrels, run = generated(6)
    qrels = {query: docs | {"yes": 1, "no": 0} for query, docs in qrels.items()}
    padded = {query: {doc: run[query].get(doc, -1) for doc in docs} for query, docs in qrels.items()}
    theirs = by_scikit_learn(lambda grade, score: metrics.roc_auc_score(grade > 0, score), qrels, padded)
    assert_agree(scores("AUCROC", judged_run(qrels, run)), theirs)


def at_five(function, **options):
    return lambda grade, score: function(grade > 0, score > len(score) - 5, **options)


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("nDCG@5", lambda grade, score: metrics.ndcg_score([grade], [score], k=5)),
        ("DCG(dcg='exp-log2')", lambda grade, score: metrics.dcg_score([2**grade - 1], [score])),
        ("F(beta=2)@5", at_five(metrics.fbeta_score, beta=2)),
        ("Accuracy@5", at_five(metrics.accuracy_score)),
        ("ErrorRate@5", at_five(metrics.zero_one_loss)),
        ("Specificity@5", at_five(metrics.recall_score, pos_label=False)),
        ("NPV@5", at_five(metrics.precision_score, pos_label=False)),
    ],
)
def test_scikit_learn_given_the_order(name, function):
    qrels, run = complete(2)
    assert_agree(scores(name, judged_run(qrels, run)), by_scikit_learn(function, qrels, untied(run)))


def their_measure(text):
    """ir_measures' own parser fails from Python 3.14, and its notation is Python."""
    return eval(text, vars(ir_measures).copy())


def by_ir_measures(measure, qrels, run, provider=ir_measures):
    return {metric.query_id: metric.value for metric in provider.iter_calc([measure], qrels, untied(run))}


@pytest.mark.parametrize(
    "text",
    words("""AP(rel=2)@10 AP(judged_only=True) P(rel=2)@5 R@10 RR@3 Rprec(rel=2) Bpref infAP Success@3 Judged@10
    Judged NumQ NumRel NumRet NumRelRet NumRet(rel=2) SetP SetRelP SetR SetAP SetF
    SetF(beta=4.0) nDCG(gains={0:0,1:1,2:3,3:7})@10 nDCG(judged_only=True)@5 IPrec@0.5
    Compat Compat(p=0.8) Compat(normalize=False)"""),
)
def test_ir_measures_given_its_own_objects(text):
    qrels, run = generated(7)
    measure = their_measure(text)
    assert_agree(scores(measure, judged_run(qrels, run)), by_ir_measures(measure, qrels, run))


@pytest.mark.parametrize(("text", "ours"), [("ERR@10", "ERR@10"), ("nDCG(dcg='exp-log2')@10", "ndcg_burges@10")])
def test_gdeval(text, ours):
    if not ir_measures.gdeval.is_available():
        pytest.skip("gdeval needs perl")
    qrels, run = generated(8, grades=(0, 0, 1, 2, 3, 4))
    theirs = by_ir_measures(their_measure(text), qrels, run, ir_measures.gdeval)
    assert_agree(scores(ours, judged_run(qrels, run)), theirs, 5.1e-6)  # It prints five places.


@pytest.mark.parametrize(
    "text",
    words("""RBP(rel=1) RBP(rel=2,p=0.95) SDCG(max_rel=4)@10 INSQ(max_rel=4) INSQ(T=2.5,max_rel=2) INST(max_rel=4)
    INST(T=3.0,min_rel=1,max_rel=3) BPM(max_rel=4)@10 BPM(T=2.0,max_rel=4)@20 NERR8(max_rel=4)@10 NERR9(max_rel=8)@10
    NERR10(max_rel=4) NERR10(p=0.5,max_rel=2) NERR11(max_rel=4) NERR11(T=2.0,max_rel=4)"""),
)
def test_cwl_eval(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # It writes a log where it runs.
    qrels, run = generated(9, queries=20, grades=(-1, 0, 0, 1, 2, 3, 4))
    measure = their_measure(text)
    assert_agree(scores(measure, judged_run(qrels, run)), by_ir_measures(measure, qrels, run, ir_measures.cwl_eval))


@pytest.mark.filterwarnings("ignore")
def test_ranx(tmp_path, monkeypatch):
    os.environ["NUMBA_DISABLE_JIT"] = "1"
    monkeypatch.setenv("IR_DATASETS_HOME", str(tmp_path))
    import ranx

    qrels, run = generated(10, queries=15)
    qrels = {query: docs | {"no": 0, "yes": 2} for query, docs in qrels.items()}
    names = words("""hits hits@5 hit_rate@5 precision precision@5 recall recall@5 f1 f1@5 r-precision mrr
    dcg dcg_burges ndcg_burges
    mrr@3 map map@10 dcg@10 dcg_burges@10 ndcg ndcg@10 ndcg_burges@10 map@10-l2 ndcg@10-l2 precision@5-l2""")
    theirs = ranx.Run(untied(run))
    ranx.evaluate(ranx.Qrels(qrels), theirs, names)
    for name in names:
        assert_agree(scores(name, judged_run(qrels, run)), theirs.scores[name])
    binary = {query: {doc: min(grade, 1) for doc, grade in docs.items()} for query, docs in qrels.items()}
    ranx.evaluate(ranx.Qrels(binary), theirs, ["rbp.80", "rbp.95"])
    for name in ("rbp.80", "rbp.95"):
        assert_agree(scores(name, judged_run(qrels, run)), theirs.scores[name])


def by_pyndeval(qrels, run, **options):
    lines = [(q, s, doc, grade) for q, docs in qrels.items() for doc in docs for s, grade in docs[doc].items()]
    ranked = [(query, doc, score) for query, docs in untied(run).items() for doc, score in docs.items()]
    return by_measure(pyndeval.RelevanceEvaluator(lines, **options).evaluate(ranked))


@pytest.mark.parametrize(("alpha", "beta", "rel"), [(0.5, 0.5, 1), (0.25, 0.8, 2)])
def test_pyndeval(alpha, beta, rel):
    rng = random.Random(11)
    flat, run = generated(11)
    qrels = {
        query: {doc: {s: rng.choice([0, 0, 1, 2]) for s in rng.sample("abcde", rng.randint(1, 4))} for doc in docs}
        for query, docs in flat.items()
    }
    judged = judged_run(qrels, run, rel=rel)
    for name, theirs in by_pyndeval(qrels, run, alpha=alpha, beta=beta, relevance_level=rel).items():
        stem, at, cutoff = name.partition("@")
        takes = parse_measure(name).definition.parameters
        given = ",".join(f"{key}={value}" for key, value in (("alpha", alpha), ("beta", beta)) if key in takes)
        # Its nNRBP is NaN where nothing is relevant; ours is zero, as for every other measure.
        assert_agree(scores(f"{stem}({given}){at}{cutoff}", judged), {q: np.nan_to_num(x) for q, x in theirs.items()})


def test_pyndeval_on_web_2012(data):
    folder = data / "trec-web-2012"
    qrels, run = defaultdict(lambda: defaultdict(dict)), defaultdict(dict)
    with gzip.open(folder / "qrels-for-ndeval.txt.gz", "rt") as lines:
        for query, subtopic, doc, grade in map(str.split, lines):
            qrels[query][doc][subtopic] = int(grade)
    with gzip.open(folder / "runs" / "rm-results-cata-filtered.txt.gz", "rt") as lines:
        for query, _, doc, _, score, _ in map(str.split, lines):
            run[query][doc] = float(score)
    judged = judged_run(qrels, run)
    for name, theirs in by_pyndeval(qrels, run).items():
        assert_agree(scores(name, judged), theirs)


def test_ir_measures_figures_for_web_2012_given_its_order_of_ties(data):
    folder = data / "trec-web-2012"
    rows = {
        row.pop("run"): row
        for row in csv.DictReader((folder / "pyndeval.tsv").read_text().splitlines(), delimiter="\t")
    }
    lines = {name: irbench.read_run(folder / "runs" / name).to_polars() for name in rows}
    runs = {name: frame.sort("query", "score", "doc", descending=[False, True, False]) for name, frame in lines.items()}
    means = irbench.evaluate(
        folder / "qrels.diversity.txt.gz", runs, list(next(iter(rows.values()))), order="file"
    ).mean
    assert len(rows) == 8
    assert {run: {name: f"{value:.6f}" for name, value in mean.items()} for run, mean in means.items()} == rows
