"""Verifying what is published, and freeing what is not."""

from collections.abc import Iterator
from dataclasses import dataclass

from irbench.core.progress import track
from irbench.store.blocks import content_ids, delete_content
from irbench.store.database import Database
from irbench.store.integrity import damage
from irbench.store.layout import CAMPAIGNS, MANIFESTS, SCORES, under
from irbench.store.leases import in_progress
from irbench.store.manifests import Catalogue, describe
from irbench.store.scores import score_basis
from irbench.store.snapshot import Snapshot


@dataclass(frozen=True)
class Problem:
    campaign: str
    item: str
    message: str


@dataclass(frozen=True)
class Freed:
    """``items`` counts abandoned or replaced runs and the like; ``documents``, all the MongoDB documents deleted."""

    items: int
    documents: int


def check(database: Database) -> list[Problem]:
    problems = []
    for snapshot in _snapshots(database):
        name = snapshot.campaign["_id"]
        for manifest in track(snapshot.manifests, f"Checking {name}"):
            message = damage(database, database.get(MANIFESTS, manifest["_id"]) or manifest)
            # What was replaced or removed while it was being read is no damage.
            still = {"_id": manifest["_id"], "content": manifest["content"]}
            if message and database.find(MANIFESTS, still, {"_id": 1}) and _is_listed(snapshot):
                problems.append(Problem(name, describe(manifest), message))
    return problems


def collect_garbage(database: Database) -> Freed:
    """A writer takes a lease, writes, publishes, and only then lets go; so reading in this order misses nothing."""
    contents = content_ids(database)
    owners = set(database.attempt(lambda: database.mongo[MANIFESTS].distinct("campaign")))
    scores = {block["_id"].rpartition("/")[0] for block in database.find(SCORES, {}, {"_id": 1})}
    kept = in_progress(database)
    kept |= {campaign["id"] for campaign in database.find(CAMPAIGNS, {}, {"id": 1})}
    documents = sum(database.delete(MANIFESTS, {"campaign": owner}) for owner in owners - kept)
    kept |= {manifest["content"] for manifest in database.find(MANIFESTS, {}, {"content": 1})}
    abandoned = sorted(contents - kept)
    documents += sum(delete_content(database, content) for content in track(abandoned, "Freeing space"))
    documents += sum(database.delete(SCORES, {"_id": under(prefix)}) for prefix in _outdated(database, scores))
    return Freed(len(abandoned), documents)


def _outdated(database: Database, scores: set[str]) -> set[str]:
    """The prefixes of published runs' scores under judgements or rules that their campaign no longer uses."""
    current: dict[str, str] = {}
    for snapshot in _snapshots(database):
        if (in_use := snapshot.in_use) is not None:
            current |= {run["content"]: score_basis(snapshot.campaign, in_use) for run in snapshot.of("run")}
    keys = {tuple(prefix.split("/")[:2]) for prefix in scores}
    return {f"{content}/{basis}" for content, basis in keys if current.get(content, basis) != basis}


def _snapshots(database: Database) -> Iterator[Snapshot]:
    for campaign in database.find(CAMPAIGNS, {}, sort=[("_id", 1)]):
        yield Snapshot(database, campaign, Catalogue(database, campaign["id"]).all())


def _is_listed(snapshot: Snapshot) -> bool:
    return bool(snapshot.database.find(CAMPAIGNS, {"id": snapshot.campaign["id"]}, {"_id": 1}))
