import errno
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

from stentor import StentorError
from stentor.base.progress import tracker
from stentor.encoders.campplus import fast, installation
from stentor.encoders.campplus.installation import GRAPH_NAME, int8_name
from stentor.encoders.registry import NAMED, install_model, list_models, load_model

CARD = NAMED["campplus"]
CHECKPOINT_NAME = CARD.download.file
INSTALLED = [CHECKPOINT_NAME, int8_name(), GRAPH_NAME]
FEATURES = np.random.default_rng(0).normal(size=(60, 80))
SPOILED = {
    "cut": lambda content: content[:-1000],
    "altered": lambda content: content[:9_000_000] + b"12345678" + content[9_000_008:],
    "longer": lambda content: content + b"\0",
    "a web page": lambda _: b"<html>Please sign in</html>",
}


@pytest.fixture
def source(shared):
    return shared / "encoder" / CHECKPOINT_NAME


@pytest.fixture(autouse=True)
def _no_gain_from_8_bits(monkeypatch):
    monkeypatch.setattr(installation, "_int8_graph", lambda *_: b"")


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    """A server on loopback in place of the makers' hub. Scratch files go to its `scratch`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            self.send_response(200 if server.content else 404)
            self.send_header("Content-Length", str(len(server.content) + server.withheld))
            self.end_headers()
            self.wfile.write(server.content)

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.content, server.withheld, server.requests = b"", 0, 0
    server.scratch = tmp_path / "scratch"
    server.scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(server.scratch))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    download = replace(CARD.download, url=f"http://127.0.0.1:{server.server_port}/a.pt")
    monkeypatch.setitem(NAMED, "campplus", replace(CARD, download=download))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def install(source=None):
    return install_model("campplus", source=source)


def embedding():
    return load_model("campplus").encoder.embed([FEATURES])[0]


def files(*folders):
    return sorted(path.name for folder in folders for path in folder.rglob("*") if path.is_file())


def test_a_download_shows_progress_and_happens_once(source, hub, home):
    hub.content, shown = source.read_bytes(), []
    token = tracker.set(lambda items, label, total: (shown.append(total) for _ in items))
    try:
        install()
    finally:
        tracker.reset(token)
    assert len(shown) == shown[0] > 10
    install()
    assert (hub.requests, files(home, hub.scratch)) == (1, INSTALLED)
    assert embedding().shape == (192,)


@pytest.mark.parametrize("spoil", SPOILED.values(), ids=SPOILED)
def test_a_spoiled_checkpoint_leaves_nothing(source, hub, home, tmp_path, spoil):
    hub.content = spoil(source.read_bytes())
    (tmp_path / "a.pt").write_bytes(hub.content)
    for origin in (None, tmp_path / "a.pt"):
        with pytest.raises(StentorError, match="cut off or altered"):
            install(origin)
    assert not [*home.iterdir(), *hub.scratch.iterdir()]


@pytest.mark.parametrize(("content", "cause"), [(b"", "HTTP 404"), (b"the start", "`source=`")])
def test_a_failed_download_leaves_nothing(hub, home, content, cause):
    hub.content, hub.withheld = content, 10 * len(content)
    with pytest.raises(StentorError, match=cause):
        install()
    assert not [*home.iterdir(), *hub.scratch.iterdir()]


def test_what_is_missing_is_named(tmp_path):
    assert [(m.name, m.installed) for m in list_models()] == [
        ("campplus", False),
        ("builtin", True),
        ("segmentation", False),
    ]
    with pytest.raises(StentorError, match="stentor models install campplus"):
        load_model("campplus")
    with pytest.raises(StentorError, match=r"cannot read .*nowhere\.pt"):
        install(tmp_path / "nowhere.pt")


def test_a_wrong_graph_fails_its_self_check(source, home, monkeypatch):
    monkeypatch.setattr(fast, "STRETCH", 99)
    with pytest.raises(StentorError, match="self-check"):
        install(source)
    assert not files(home)


def test_a_full_disk_leaves_nothing(source, home, monkeypatch):
    write = Path.write_bytes

    def fill(path, content):
        write(path, content[:100])
        if path.suffix == ".onnx":
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill)
    with pytest.raises(StentorError, match="No space left"):
        install(source)
    assert not files(home)


def test_two_installations_at_once(source, home):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(install, [source, source]))
    assert files(home) == INSTALLED
    assert embedding().shape == (192,)


def test_an_older_or_damaged_graph_is_rebuilt_from_the_checkpoint(source, hub, home, caplog):
    graph = install(source) / GRAPH_NAME
    expected = embedding()
    graph.rename(graph.with_name("graph-0.onnx"))
    np.testing.assert_array_equal(embedding(), expected)
    assert "to start faster" in caplog.text
    assert files(home) == [CHECKPOINT_NAME, "graph-0.onnx", int8_name()]  # loading wrote nothing

    graph.write_bytes(graph.with_name("graph-0.onnx").read_bytes()[:-5000])
    with pytest.raises(StentorError, match="to repair it"):
        embedding()
    install()
    np.testing.assert_array_equal(embedding(), expected)
    assert (hub.requests, files(home)) == (0, INSTALLED)
