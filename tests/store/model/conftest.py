import pytest

from tests.store.model.stored import GOOD, POOR, QRELS, separate_store


@pytest.fixture(scope="package")
def _opened(db):
    with separate_store(db) as opened:
        yield opened


@pytest.fixture
def store(_opened):
    """An empty store. Its collections outlast a test, since creating them is what takes time."""
    store, mongo, _ = _opened
    for name in set(mongo.list_collection_names(filter={"type": "collection"})) - {"schema", "system.views"}:
        mongo[name].delete_many({})
    return store


@pytest.fixture
def mongo(store, _opened):
    """The store's database as mongosh sees it."""
    return _opened[1]


@pytest.fixture
def irb(store, _opened, cli):
    """The command line, on that store."""
    return lambda *arguments: cli(*arguments, "--db", _opened[2])


@pytest.fixture
def empty(store):
    return store.campaign("web", create=True)


@pytest.fixture
def campaign(empty):
    empty.add_qrels(QRELS)
    empty.add_runs({"poor": POOR, "good": GOOD})
    return empty
