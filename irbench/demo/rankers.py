"""Classic rankers over a small inverted index. Each is a plain search function, as ``run_search`` takes."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from irbench.core.arrays import Floats

DEPTH = 100

Search = Callable[[str], list[Any]]
Weight = Callable[["Index", Floats], Floats]


def terms(text: str) -> list[str]:
    """Words in lower case, with snake_case and CamelCase names taken apart."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", text) if len(word) > 1]


class Index:
    def __init__(self, texts: Mapping[str, str]) -> None:
        self.docs = list(texts)
        counts = [Counter(terms(text)) for text in texts.values()]
        self.lengths = np.array([count.total() for count in counts], dtype=np.float64)
        self.postings: dict[str, dict[int, int]] = defaultdict(dict)
        for number, count in enumerate(counts):
            for term, frequency in count.items():
                self.postings[term][number] = frequency

    def frequencies(self, term: str) -> Floats:
        """How often each document has the term."""
        frequencies = np.zeros(len(self.docs))
        frequencies[list(self.postings[term])] = list(self.postings[term].values())
        return frequencies

    def search(self, weight: Weight, text: str) -> list[Any]:
        """The best matches as id, score and features. The score is the sum of the query terms' contributions."""
        known = [term for term in dict.fromkeys(terms(text)) if term in self.postings]
        if not known:
            return []
        frequencies = np.array([self.frequencies(term) for term in known])
        contributions = np.array([weight(self, row) for row in frequencies])
        scores, matches = contributions.sum(axis=0), np.flatnonzero(frequencies.any(axis=0))
        best = matches[np.argsort(-scores[matches], stable=True)[:DEPTH]]
        return [
            (self.docs[n], scores[n], {"contributions": contributions[:, n].copy(), "length": int(self.lengths[n])})
            for n in best.tolist()
        ]


def bm25(index: Index, tf: Floats, k1: float, b: float) -> Floats:
    df = np.count_nonzero(tf)
    idf = np.log(1 + (len(tf) - df + 0.5) / (df + 0.5))
    weights: Floats = idf * tf * (k1 + 1) / (tf + k1 * (1 - b + b * index.lengths / index.lengths.mean()))
    return weights


def tf_idf(index: Index, tf: Floats) -> Floats:
    weights: Floats = np.log1p(tf) * np.log(len(tf) / np.count_nonzero(tf)) / np.sqrt(np.maximum(index.lengths, 1))
    return weights


def query_likelihood(index: Index, tf: Floats, mu: float) -> Floats:
    weights: Floats = np.log((tf + mu * tf.sum() / index.lengths.sum()) / (index.lengths + mu))
    return weights


def term_overlap(index: Index, tf: Floats) -> Floats:
    return np.minimum(tf, 1)


def shuffled_matches(index: Index, text: str) -> list[Any]:
    matches = sorted({number for term in terms(text) for number in index.postings.get(term, ())})
    return [index.docs[number] for number in random.Random(text).sample(matches, min(DEPTH, len(matches)))]


def rankers(index: Index) -> dict[str, tuple[str, Search]]:
    """Each ranker's description and search function, by name."""
    weights: dict[str, tuple[str, Weight]] = {
        "bm25": ("BM25 with k1 = 1.2 and b = 0.75", partial(bm25, k1=1.2, b=0.75)),
        "bm25-mild": ("BM25 with k1 = 0.9 and b = 0.4", partial(bm25, k1=0.9, b=0.4)),
        "bm25-no-length": ("BM25 with k1 = 1.2 and no length normalisation", partial(bm25, k1=1.2, b=0)),
        "tf-idf": ("Logarithmic TF times IDF, over the root of the length", tf_idf),
        "query-likelihood": ("Query likelihood with Dirichlet smoothing, mu = 300", partial(query_likelihood, mu=300)),
        "term-overlap": ("The number of query terms that the function has", term_overlap),
    }
    searches: dict[str, tuple[str, Search]] = {
        name: (description, partial(index.search, weight)) for name, (description, weight) in weights.items()
    }
    return searches | {"random": ("Functions with any query term, in random order", partial(shuffled_matches, index))}
