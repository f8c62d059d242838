"""Reading a published thing in full, to verify it against its manifest."""

from irbench.core.run import Run
from irbench.store import texts
from irbench.store.blocks import ContentError, altered
from irbench.store.database import Database
from irbench.store.judgement_sets import read_qrels
from irbench.store.layout import ENTRY_FIELDS, FEATURES, RECORD_COLLECTIONS, Bson
from irbench.store.manifests import describe
from irbench.store.packing import MALFORMED
from irbench.store.rankings import StoredBlocks, StoredRankings
from irbench.store.records import read_records, records_digest
from irbench.store.values import read_metadata


def damage(database: Database, manifest: Bson) -> str | None:
    """What is wrong with the manifest's content, if anything."""
    try:
        _verify(database, manifest)
    except ContentError as error:
        return error.message
    except MALFORMED:
        return f"A block of {describe(manifest)} is malformed"
    return None


def _verify(database: Database, manifest: Bson) -> None:
    kind, content, what = manifest["kind"], manifest["content"], describe(manifest)

    def verify_records(collection: str, extent: Bson) -> None:
        if records_digest(read_records(database, collection, content, extent, what)) != extent["sha256"]:
            raise altered(what)

    for key in ENTRY_FIELDS:
        read_metadata(database, content, manifest.get(key, ()), what)
    if kind == "run":
        if Run(what, StoredBlocks(database, StoredRankings.of(manifest))).fingerprint != manifest["fingerprint"]:
            raise altered(what)
        if manifest["features"]:
            verify_records(FEATURES, manifest["features"]["extent"])
        return
    verify_records(RECORD_COLLECTIONS[kind], manifest["extent"])
    if kind == "judgements":
        read_qrels(database, manifest)
    elif kind == "documents":
        for document in texts.read_documents(database, manifest):
            if document.media is not None:
                document.media.read()
