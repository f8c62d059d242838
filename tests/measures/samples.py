"""Seeded judgements and runs with ties, short lists, unjudged documents and graded judgements."""

import random

import numpy as np
import polars as pl

from irbench.core.judge import judge
from irbench.core.judgements import Judgements
from irbench.core.qrels import Qrels
from irbench.core.rules import Rules
from irbench.core.run import Run
from irbench.measures.notation import parse_measure
from irbench.measures.parameters import REQUIRED
from irbench.measures.registry import definitions

BUILT_IN = [definition for definition in definitions().values() if definition.family]


def generated(seed, queries=40, docs=60, grades=(0, 0, 0, 1, 1, 2, 3), ties=True):
    """Nested dicts. Scores are whole numbers, which 32 bits hold exactly."""
    rng = random.Random(seed)
    names = [f"d{number}" for number in range(docs)]
    qrels, run = {}, {}
    for query in map(str, range(1, queries + 1)):
        judged = rng.sample(names, rng.randint(1, docs // 2))
        qrels[query] = {doc: rng.choice(grades) for doc in judged}
        qrels[query][judged[0]] = max(qrels[query][judged[0]], 0)  # trec_eval crashes if all are negative.
        ranked = rng.sample(names, rng.choice([1, 2, 3, docs // 4, docs // 2, docs]))
        levels = rng.choice([1, 3, 10, 1000])
        run[query] = {doc: float(rng.randrange(levels) if ties else place + 1) for place, doc in enumerate(ranked)}
    return qrels, run


def untied(run):
    """The same order as ours, spelled out in the scores, for peers that break ties otherwise."""
    return {
        query: {doc: float(place + 1) for place, doc in enumerate(sorted(docs, key=lambda doc: (docs[doc], doc)))}
        for query, docs in run.items()
    }


def judged_run(qrels, run, **rules):
    """Before ``under_rules()``. A grade may be a dict by subtopic."""
    rows = [
        (query, doc, float(grade), subtopic)
        for query, docs in qrels.items()
        for doc, grades in docs.items()
        for subtopic, grade in (grades if isinstance(grades, dict) else {"0": grades}).items()
    ]
    in_force = Rules(subtopics=True, **rules)
    judgements = Judgements.of(Qrels(pl.DataFrame(rows, ["query", "doc", "grade", "subtopic"], orient="row")), in_force)
    lines = [(query, doc, float(score)) for query, docs in run.items() for doc, score in docs.items()]
    frame = pl.DataFrame(lines, ["query", "doc", "score"], orient="row")
    return judge(Run.from_frame("run", frame), judgements, in_force)


def scores(measure, judged):
    """By query."""
    values = parse_measure(measure).score(judged.under_rules())
    return dict(zip(judged.judgements.queries, values.tolist(), strict=True))


def spellings(definition, cutoff=5):
    """The measure with and without its cut-off, as far as it allows."""
    if definition.at is None:
        return [definition.name]
    cut = f"{definition.name}@{cutoff if definition.at == 'cutoff' else 0.5}"
    return [cut] if definition.parameters[definition.at].default is REQUIRED else [definition.name, cut]


def assert_agree(ours, theirs, tolerance=1e-9):
    assert len(theirs) > 0
    np.testing.assert_allclose([ours[query] for query in theirs], list(theirs.values()), rtol=0, atol=tolerance)


def words(text):
    return text.split()
