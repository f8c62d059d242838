"""Finding pairs of query and document by 64-bit hashes, which is several times faster than joining on text.

A hash only proposes a match; the text confirms it. Hashes change with polars' version, so none is ever stored.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from irbench.core.arrays import Ints

Keys = NDArray[np.uint64]


def pair_keys(queries: pl.Series, lengths: Ints, docs: pl.Series) -> Keys:
    """A key per document, where each query owns the next ``lengths`` documents."""
    # The multiplier keeps (a, b) apart from (b, a) where queries are documents too.
    keys: Keys = np.repeat(queries.hash().to_numpy() * np.uint64(0x9E3779B97F4A7C15), lengths)
    keys += docs.hash().to_numpy()
    return keys


def may_repeat(keys: Keys) -> bool:
    ordered = np.sort(keys)
    return bool((ordered[1:] == ordered[:-1]).any())


class KeyIndex:
    """The places of a fixed set of keys."""

    def __init__(self, keys: Keys) -> None:
        self._order = np.argsort(keys)
        self._sorted = keys[self._order]
        bits = min(max(len(keys).bit_length() + 4, 12), 26)
        self._shift = np.uint64(64 - bits)
        self._present = np.zeros(1 << bits, dtype=bool)
        self._present[(keys >> self._shift).view(np.int64)] = True

    def matches(self, keys: Keys) -> tuple[Ints, Ints]:
        """Every pair of a place in ``keys`` and a place in the index that hold the same key."""
        rows = np.flatnonzero(self._present.take((keys >> self._shift).view(np.int64)))
        places = np.searchsorted(self._sorted, keys[rows])
        found_rows, found_places = [], []
        while True:  # More than one round finds something only if two indexed keys collide.
            equal = (places < len(self._sorted)) & (self._sorted.take(places, mode="clip") == keys[rows])
            rows, places = rows[equal], places[equal]
            found_rows.append(rows)
            found_places.append(self._order[places])
            if not len(rows):
                return np.concatenate(found_rows), np.concatenate(found_places)
            places = places + 1
