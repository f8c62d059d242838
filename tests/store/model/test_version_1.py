"""Every release must open what version 1 wrote. If these fail, mend the code: the files must never change."""

import gzip
from pathlib import Path

import bson
import pytest
from bson import json_util

import irbench
from irbench.store.store import connect
from tests.store.model import sample
from tests.store.model.stored import GOOD, separate_store

VERSION_1 = Path(__file__).with_name("version-1")


def load_dump(folder, mongo):
    for path in folder.glob("*.metadata.json.gz"):
        name, described = (
            path.name.removesuffix(".metadata.json.gz"),
            json_util.loads(gzip.decompress(path.read_bytes())),
        )
        collection = mongo.create_collection(name, **described["options"])
        for index in described["indexes"][1:]:
            collection.create_index(list(index["key"].items()), name=index["name"], unique=index.get("unique", False))
        data = folder / f"{name}.bson.gz"
        if data.exists() and (documents := bson.decode_all(gzip.decompress(data.read_bytes()))):
            collection.insert_many(documents)


def test_the_raw_dump_opens_and_can_be_added_to(db):
    with separate_store(db) as (_, mongo, uri):
        load_dump(VERSION_1 / "dump", mongo)
        with connect(uri) as store:
            campaign = store.campaign("orchards")
            assert (store.check(), store.gc().items) == ([], 0)
            assert {row["run"]: row["mean"] for row in mongo.means.find({"measure": "AP"})} == pytest.approx(sample.AP)
            sample.assert_whole(campaign)
            assert [outcome.status for outcome in campaign.add_runs({"good": GOOD, "new": GOOD})] == [
                "unchanged",
                "added",
            ]
            assert (
                campaign.add_features(irbench.FeatureSet("mixed", lambda: sample.RECORDS, sparse=True)).status
                == "unchanged"
            )
            assert campaign.query("leaderboard", measure="AP").rows[1]["mean"] == pytest.approx(1)


def test_the_export_restores(store):
    sample.assert_whole(store.restore(VERSION_1 / "export"))
    assert store.check() == []
