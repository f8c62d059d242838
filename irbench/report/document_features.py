"""The features of the documents that queries' pages show."""

import json
from collections.abc import Collection, Iterable
from itertools import islice
from typing import Any

import numpy as np

from irbench.core.errors import counted
from irbench.core.features import FeatureSet, FeatureValue, SparseVector
from irbench.core.progress import track
from irbench.report.figures import shortened

_MOST_FEATURES, _MOST_VALUES = 150, 12


class ShownFeatures:
    """The records of a set that belong to the ``wanted`` pairs of query and document, or to their documents alone."""

    def __init__(self, features: FeatureSet, wanted: Collection[tuple[str | None, str]]) -> None:
        self.name = features.name
        # Held as JSON text, which takes a tenth of the memory of lists.
        self._records = {
            (record.query, record.doc): json.dumps(_rows(record.values.items(), len(record.values)))
            for record in track(features, f"Reading the features of {features.name}", features.count)
            if (record.query, record.doc) in wanted
        }

    def of(self, query: str, doc: str) -> list[list[str]]:
        """Pairs of a feature's name and its value in words."""
        return [row for key in ((query, doc), (None, doc)) for row in json.loads(self._records.get(key, "[]"))]


def feature_text(value: FeatureValue) -> str:
    if isinstance(value, str):
        return shortened(value, 200)
    if isinstance(value, SparseVector):
        stored = zip(value.indices[:_MOST_VALUES].tolist(), value.values[:_MOST_VALUES].tolist(), strict=True)
        return _listed([f"{index}: {_figure(item)}" for index, item in stored], len(value.values), "stored value")
    array = np.asarray(value)
    if array.ndim == 0:
        return _figure(array.item())
    if array.ndim == 1:
        return _listed(list(map(_figure, array[:_MOST_VALUES].tolist())), len(array), "value")
    return f"{counted(len(array), 'frame')} of {counted(array.shape[1], 'value')}"


def _rows(values: Iterable[tuple[str, FeatureValue]], count: int) -> list[tuple[str, str]]:
    rows = [(str(name), feature_text(value)) for name, value in islice(values, _MOST_FEATURES)]
    return rows if count <= _MOST_FEATURES else [*rows, ("…", f"and {count - _MOST_FEATURES:,} more")]


def _listed(texts: list[str], count: int, noun: str) -> str:
    return f"[{', '.join(texts)}]" if count == len(texts) else f"[{', '.join(texts)}, …] {counted(count, noun)}"


def _figure(value: Any) -> str:
    return f"{value:.5g}" if isinstance(value, float) else str(value)
