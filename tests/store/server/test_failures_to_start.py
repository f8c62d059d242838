import ctypes
import json
import os
import socket

import pytest

from irbench.core.errors import StoreError
from irbench.store.connection import open_database
from tests.store.server.processes import irbench


def refusal(folder):
    with pytest.raises(StoreError) as caught:
        open_database(folder)
    return str(caught.value)


def test_damaged_data_shows_the_exit_code_mongods_own_line_and_a_remedy(folder):
    open_database(folder).close()
    catalogue = folder / "mongodb" / "WiredTiger.wt"
    whole = catalogue.read_bytes()
    catalogue.write_bytes(b"\xff" * len(whole))
    message = refusal(folder)
    for part in ("exit code", "WiredTiger", "--repair", str(folder / "mongod.log")):
        assert part in message
    catalogue.write_bytes(whole)
    open_database(folder).close()


def test_data_that_another_mongod_has_open(folder):
    with open_database(folder):
        other = folder.with_name("other")
        other.mkdir()
        (other / "mongodb").symlink_to(folder / "mongodb")
        (other / "server.json").write_bytes((folder / "server.json").read_bytes())
        message = refusal(other)
    for part in ("exit code 100", "DBPathInUse", "Another mongod is using this folder"):
        assert part in message


@pytest.mark.parametrize(
    ("body", "parts"),
    [
        ("kill -ILL $$", ["exit code 132, SIGILL", "AVX"]),
        ("echo 'error while loading shared libraries: libssl.so.3' >&2; exit 127", ["libssl.so.3", "install it again"]),
        (
            """echo '{"s":"I","msg":"Starting"}'; echo '{"s":"F","msg":"Odd","attr":{"error":"no luck"}}'; exit 14""",
            ["(exit code 14): Odd: no luck"],
        ),
    ],
)
def test_each_cause_has_its_own_message(folder, program, monkeypatch, body, parts):
    monkeypatch.setenv("IRBENCH_MONGOD", str(program("mongod", body)))
    message = refusal(folder)
    assert all(part in message for part in parts), message


def test_a_read_only_folder(folder):
    def as_an_ordinary_user():
        if os.getuid() == 0:
            drop_capability, override_permissions = 24, 1
            assert ctypes.CDLL(None).prctl(drop_capability, override_permissions, 0, 0, 0) == 0

    open_database(folder).close()
    for locked in ([folder], [folder / "mongodb", *(folder / "mongodb").iterdir()]):
        modes = {path: path.stat().st_mode for path in locked}
        for path, mode in modes.items():
            path.chmod(mode & ~0o222)
        done = irbench("db", "start", "--db", folder, preexec_fn=as_an_ordinary_user)
        for path, mode in modes.items():
            path.chmod(mode)
        assert done.returncode == 1
        assert "writable" in done.stderr
        assert "Traceback" not in done.stderr
    open_database(folder).close()


def test_a_file_in_place_of_the_folder(folder):
    folder.write_text("mine")
    assert "A file is in the way" in refusal(folder)
    assert folder.read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [("server.json", json.dumps({"format": 2}), "newer irbench"), ("WiredTiger", "", "irbench did not make")],
)
def test_a_folder_that_is_not_ours_to_open(folder, write, name, content, reason):
    path = write(f"store/{name}", content)
    assert reason in refusal(folder)
    assert path.read_text() == content
    assert not (folder / "mongodb").exists()


def test_a_system_without_unix_sockets_is_asked_for_a_uri(folder, monkeypatch):
    monkeypatch.delattr(socket, "AF_UNIX")
    assert "mongodb:// URI" in refusal(folder)
