"""Finding pairs of query and document by 64-bit hashes, which is several times faster than joining on text.

A hash only proposes a match; the text confirms it. Hashes change with polars' version, so none is ever stored.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from irbench.core.arrays import Ints, spans

Keys = NDArray[np.uint64]


def pair_keys(queries: pl.Series, lengths: Ints, docs: pl.Series) -> Keys:
    """A key per document, where each query owns the next ``lengths`` documents."""
    # The multiplier keeps (a, b) apart from (b, a) where queries are documents too.
    keys: Keys = np.repeat(queries.hash().to_numpy() * np.uint64(0x9E3779B97F4A7C15), lengths)
    keys += docs.hash().to_numpy()
    return keys


class KeyIndex:
    """Keys in order, each with its row number in its low bits, so that one sort serves both repeats and look-ups."""

    def __init__(self, keys: Keys) -> None:
        self._row_bits = np.uint64((1 << len(keys).bit_length()) - 1)
        self._sorted = keys & ~self._row_bits
        self._sorted |= np.arange(len(keys), dtype=np.uint64)
        self._sorted.sort()

    def may_repeat(self) -> bool:
        return bool(((self._sorted[1:] ^ self._sorted[:-1]) <= self._row_bits).any())

    def matches(self, keys: Keys) -> tuple[Ints, Ints]:
        """Pairs of a row of the index and a place in ``keys`` that may be equal. Fastest for sorted keys."""
        starts = np.searchsorted(self._sorted, keys & ~self._row_bits)
        places = np.flatnonzero((self._sorted.take(starts, mode="clip") ^ keys) <= self._row_bits)
        found = starts[places]
        if ((self._sorted.take(found + 1, mode="wrap") ^ keys[places]) <= self._row_bits).any():
            counts = np.searchsorted(self._sorted, keys[places] | self._row_bits, side="right") - found
            found, places = spans(found, counts), np.repeat(places, counts)
        return (self._sorted[found] & self._row_bits).view(np.int64), places
