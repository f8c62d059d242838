"""Small inputs and helpers for the tests of the data model."""

import os
from contextlib import contextmanager
from urllib.parse import urlsplit

import polars as pl

from irbench.core.run import Run
from irbench.store.connection import open_database
from irbench.store.layout import CONTENT_FIELDS, LEASES, MANIFESTS
from irbench.store.store import connect

QRELS = {"q1": {"a": 2, "b": 0, "c": 1}, "q2": {"d": 1}}
# AP: 1 and 1 for GOOD; (1/2 + 2/3) / 2 and 1/2 for POOR.
GOOD = {"q1": {"a": 3.0, "c": 2.0, "b": 1.0}, "q2": {"d": 1.0}}
POOR = {"q1": {"b": 3.0, "c": 2.0, "a": 1.0}, "q2": {"x": 2.0, "d": 1.0}}
POOR_AP = (7 / 12 + 1 / 2) / 2


@contextmanager
def separate_store(db):
    """An empty database on the session's server, so that check and gc see nothing of other tests."""
    with open_database(db) as connection:
        name = f"test_{os.urandom(6).hex()}"
        uri = urlsplit(connection.uri)._replace(path=f"/{name}").geturl()
        with connect(uri) as store:
            yield store, connection.client[name], uri
        connection.client.drop_database(name)


def frame_run(name, rows, columns=("query", "doc", "score"), cut=None, **details):
    """A run over exactly these rows, in blocks of ``cut``."""
    types = {"query": pl.String, "doc": pl.String, "score": pl.Float64, "rank": pl.Float64, "line": pl.Int64}
    frame = pl.DataFrame(rows, {column: types[column] for column in columns}, orient="row")
    return Run(name, lambda: frame.iter_slices(cut or max(frame.height, 1)), **details)


def census(mongo):
    """The ids of all content, manifests and leases."""
    return {(name, found["_id"]) for name in (*CONTENT_FIELDS, MANIFESTS, LEASES) for found in mongo[name].find({}, {})}
