"""A campaign whose scores can be read off: each query has one relevant document, which run ``at-N`` ranks Nth."""

from pathlib import Path

import irbench
from irbench.store.connection import open_database

QUERIES, DEPTH = 10, 10


def qrels_file(folder):
    path = Path(folder, "qrels.txt")
    path.write_text("".join(f"q{query} 0 answer 1\n" for query in range(QUERIES)))
    return path


def rows_of(place, depth=DEPTH):
    return [
        (f"q{query}", "answer" if rank == place else f"d{query}-{rank}", rank, depth - rank)
        for query in range(QUERIES)
        for rank in range(1, depth + 1)
    ]


def run_file(folder, place, depth=DEPTH):
    path = Path(folder, f"at-{place}.run")
    path.write_text("".join("{} Q0 {} {} {} tag\n".format(*row) for row in rows_of(place, depth)))
    return path


def stored(db, name="c"):
    """Each visible run's N, once its rows, its score and the leaderboard are seen to be those of a whole ``at-N``."""
    with irbench.connect(db) as store:
        assert store.check() == []
        if name not in store.campaigns():
            return None
        campaign = store.campaign(name)
        places = {}
        for run in campaign.source().runs:
            rows = run.to_polars().select("query", "doc", "rank", "score").rows()
            places[run.name] = place = next(rank for _, doc, rank, _ in rows if doc == "answer")
            assert rows == rows_of(place, len(rows) // QUERIES)
        if places:
            scores = irbench.evaluate(campaign, None, ["RR"]).to_json()["runs"]
            assert {run["name"]: round(1 / run["mean"]["RR"], 9) for run in scores} == places
        return places


def leftovers(db):
    """The ids of blocks, manifests and leases that belong to nothing published."""
    with open_database(db) as connection:
        mongo = connection.database
        campaigns = set(mongo.campaigns.distinct("id"))
        manifests = list(mongo.manifests.find())
        owners = campaigns | {manifest["content"] for manifest in manifests}
        names = [name for name in mongo.list_collection_names() if name.endswith("_blocks")]
        return [
            *(id for name in names for id in mongo[name].distinct("_id") if id.split("/")[0] not in owners),
            *(manifest["_id"] for manifest in manifests if manifest["campaign"] not in campaigns),
            *mongo.leases.distinct("_id"),
        ]
