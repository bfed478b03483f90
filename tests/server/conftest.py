import os
import shutil

import pytest

from serving import serving


@pytest.fixture(scope="session")
def _server(tmp_path_factory):
    home = tmp_path_factory.mktemp("served")
    with serving(home, "--allow-host", "radio.example") as server:
        yield server, home / "voices.db"
        status, errors = server.stop()
        assert status == 0
        assert "Traceback" not in errors, errors


@pytest.fixture
def served_store(_server):
    return _server[1]


@pytest.fixture
def empty_server(_server):
    """The one server of the session, with no store and an empty review list."""
    server, store = _server
    store.unlink(missing_ok=True)
    for review in server.client.get("/v1/review").json():
        server.client.delete(f"/v1/review/{review['id']}")
    return server


@pytest.fixture
def server(empty_server, served_store, store):
    """The same, with john and ljspeech enrolled."""
    os.utime(store)
    shutil.move(store, served_store)
    return empty_server
