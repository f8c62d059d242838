"""Seeded draws in batches. What is drawn depends on the seed and the number of queries, never on the runs."""

from collections.abc import Iterator

import numpy as np

from irbench.core.arrays import Floats
from irbench.stats.differences import batches


def random_signs(queries: int, resamples: int, seed: int, width: int) -> Iterator[Floats]:
    """Rows of +1 and -1. ``width`` is the number of values that the caller makes of each row."""
    bits = np.random.PCG64(seed)
    words = -(-queries // 64)
    for batch in batches(resamples, max(queries, width)):
        raw = bits.random_raw((batch.stop - batch.start, words)).astype("<u8")
        flipped = np.unpackbits(raw.view(np.uint8), axis=1, count=queries).view(np.int8)
        yield (1 - 2 * flipped).astype(np.float64)


def all_signs(queries: int, width: int) -> Iterator[Floats]:
    """Every row of +1 and -1."""
    for batch in batches(2**queries, max(queries, width)):
        yield 1.0 - 2 * ((np.arange(batch.start, batch.stop)[:, None] >> np.arange(queries)) & 1)


def bootstrap_counts(queries: int, resamples: int, seed: int, width: int) -> Iterator[Floats]:
    """Rows that say how often each query occurs in a sample drawn with replacement."""
    generator = np.random.default_rng(seed)
    for batch in batches(resamples, max(queries, width)):
        rows = batch.stop - batch.start
        drawn = generator.integers(queries, size=(rows, queries))
        drawn += np.arange(rows)[:, None] * queries
        yield np.bincount(drawn.ravel(), minlength=rows * queries).reshape(rows, queries).astype(np.float64)


def sampled_p(hits: Floats, resamples: int) -> Floats:
    """The observed data count as one more draw, so that p is valid and never zero."""
    return (hits + 1) / (resamples + 1)
