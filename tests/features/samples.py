"""Feature data as arrays that irbench had no hand in, and trec_eval's scores for them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytrec_eval

from irbench import FeatureRecord, FeatureSet


@dataclass
class Collection:
    path: Path | None
    names: list[str]
    values: np.ndarray
    grades: np.ndarray
    queries: np.ndarray
    docs: np.ndarray

    def nested(self, numbers, rows=None):
        result = {}
        for row in range(len(numbers)) if rows is None else np.flatnonzero(rows):
            result.setdefault(str(self.queries[row]), {})[str(self.docs[row])] = numbers[row].item()
        return result

    def ndcg(self, scores, rows=None):
        """nDCG@10. trec_eval reads scores in single precision, so it gets their ranks."""
        ranks = np.unique(scores, return_inverse=True)[1].astype(float)
        evaluator = pytrec_eval.RelevanceEvaluator(self.nested(self.grades.astype(int)), {"ndcg_cut.10"})
        return np.mean([each["ndcg_cut_10"] for each in evaluator.evaluate(self.nested(ranks, rows)).values()])

    def features(self):
        rows = zip(self.docs, self.values.tolist(), self.queries, self.grades.tolist(), strict=True)
        return feature_set(
            FeatureRecord(str(doc), dict(zip(self.names, values, strict=True)), str(query), grade)
            for doc, values, query, grade in rows
        )


def feature_set(records, sparse=False):
    records = list(records)
    return FeatureSet("test", lambda: records, len(records), sparse)


def documents(values, labels=None, **texts):
    """A record per row, with the row as the vector ``v``."""
    return feature_set(
        FeatureRecord(
            f"d{row}",
            {"v": np.asarray(vector), **{name: each[row] for name, each in texts.items()}},
            label=None if labels is None else labels[row],
        )
        for row, vector in enumerate(values)
    )


def synthetic(queries=20, size=12, width=5, gaps=0.0, interleaved=False):
    random = np.random.default_rng(7)
    values = random.normal(3, 2, (queries * size, width))
    grades = np.digitize(values[:, 0] - values[:, 1] + random.normal(0, 2, len(values)), [1, 3])
    values[random.random(values.shape) < gaps] = np.nan
    numbers = np.arange(len(values)) % queries if interleaved else np.arange(len(values)) // size
    docs = np.array([f"d{number}" for number in random.permutation(len(values))])
    return Collection(None, list("abcdefgh"[:width]), values, grades, np.array([f"q{n}" for n in numbers]), docs)


def codes(result):
    return {notice.code for notice in result.notices}
