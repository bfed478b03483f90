"""Access, limits, and ends that are clean or sudden."""

import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

import stentor
from serving import TOKEN, eventually, serving, silence
from stentor.audio.encode import pack_losslessly
from stentor.server.access import Access
from support import RATE, finished, joined, samples

UPLOAD = "POST /v1/identify HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\n" + (
    "Content-Type: multipart/form-data; boundary=b\r\nContent-Length: {}\r\n\r\n"
)
PART = b'--b\r\nContent-Disposition: form-data; name="audio"; filename="a"\r\n\r\n'


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A server whose limits are soon reached."""
    limits = {
        **{"UPLOAD_BYTES": 2**21, "UPLOADING_BYTES": 3 * 2**20, "QUEUED_REQUESTS": 2},
        **{"STALL_SECONDS": 2, "STREAMS": 2, "REVIEW_TURNS": 2, "KEEP_SECONDS": 3},
        **{"UNFINISHED_JOBS": 1, "BOARDS": 1},
    }
    with serving(tmp_path_factory.mktemp("small"), "--workers", 1, **limits) as server:
        yield server
        status, errors = server.stop()
        assert (status, "Traceback" in errors) == (0, False), errors


def raw(server, data=b""):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    connection.sendall(data)
    return connection


def refusal(server, path, **options):
    with pytest.raises(InvalidStatus) as refused:
        server.socket(path, **options)
    return refused.value.response.status_code


def test_every_route_with_data_needs_the_token(server):
    paths = server.client.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths for method in paths[path] if path != "/healthz"]
    assert len(routes) > 20
    for wrong in ("", "Bearer", "Bearer wrong", f"Bearer {TOKEN[:-1]}", f"Basic {TOKEN}"):
        for method, path in routes:
            answer = server.client.request(method, path, headers={"Authorization": wrong})
            assert answer.status_code == 401, path
    for path in ("/", "/page/main.js", "/healthz", "/openapi.json"):
        assert server.client.get(path, headers={"Authorization": ""}).status_code == 200
    for path in ("/v1/listen", "/v1/board"):
        assert refusal(server, path, headers={}) == 401
        assert refusal(server, path, headers={}, subprotocols=["stentor", "bearer.d3Jvbmc"]) == 401


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "other.example@localhost"}, 403),
        ({"Host": "192.0.2.1"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "Radio.Example", "Origin": "https://radio.example"}, 200),
    ],
)
def test_the_host_and_the_origin_are_checked(empty_server, headers, status):
    assert empty_server.client.get("/v1/speakers", headers=headers).status_code == status
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    upgrade |= {"Sec-WebSocket-Key": "A" * 22 + "=="}
    with empty_server.client.stream("GET", "/v1/listen", headers=headers | upgrade) as answer:
        assert answer.status_code == (101 if status == 200 else status)


def test_a_service_for_other_machines_answers_to_addresses_but_not_to_foreign_names():
    def check(host):
        scope = {"type": "http", "path": "/healthz", "headers": [(b"host", host)]}
        Access(TOKEN, remote=True).check(scope)

    check(b"192.0.2.1:8470")
    with pytest.raises(Exception, match="403"):
        check(b"other.example")


def test_too_large_an_upload_is_refused_before_it_is_read(small):
    with raw(small, UPLOAD.format(TOKEN, 10**12).encode()) as connection:
        assert b" 413 " in connection.recv(4096)
    unmeasured = iter([PART, *[bytes(2**16)] * 40])
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    answer = small.client.post("/v1/identify", content=unmeasured, headers=headers)
    failure = {"error": "an upload is limited to 2 MiB", "code": "too-large", "fields": {}}
    assert (answer.status_code, answer.json()) == (413, failure)
    assert small.client.patch("/v1/recordings/1", json={"speaker": "a" * 2**20}).status_code == 413


def test_clients_that_stall_are_dropped_and_free_their_room(small):
    begun = UPLOAD.format(TOKEN, 2**21).encode() + PART + bytes(7 * 2**18)
    with ExitStack() as stack:
        silent = [stack.enter_context(raw(small, data)) for data in (b"", b"GET / HTTP/1.1\r\nHo")]
        stalled = [stack.enter_context(raw(small, begun)) for _ in range(2)]
        assert sorted(each.recv(4096).split()[1] for each in stalled) == [b"408", b"429"]
        for each in silent:
            with suppress(ConnectionResetError):
                assert each.recv(1) == b""
    raw(small, begun).close()
    assert small.upload("/v1/detect", ("john", "smoke")).is_success


def test_a_flood_is_refused_and_health_still_answers(small):
    audio = "long.flac", pack_losslessly(np.tile(samples("john", "smoke"), 4), RATE)
    with ThreadPoolExecutor(12) as pool:
        sent = [pool.submit(small.upload, "/v1/speakers/a/recordings", audio) for _ in range(12)]
        assert small.client.get("/healthz").is_success
    assert {each.result().status_code for each in sent} == {200, 429}
    assert all(e.result().is_success or e.result().headers["Retry-After"] for e in sent)
    long = "long.flac", pack_losslessly(silence(900), 6_000)
    first, second = (small.upload("/v1/scan", long) for _ in range(2))
    assert second.status_code == 429
    assert small.client.delete(f"/v1/jobs/{first.json()['id']}").is_success
    eventually(lambda: "stentor_unfinished_jobs 0.0" in small.client.get("/metrics").text)


def test_streams_and_boards_are_limited(small):
    with small.socket("/v1/listen"), small.socket("/v1/listen") as last, small.socket("/v1/board"):
        assert refusal(small, "/v1/listen") == refusal(small, "/v1/board") == 429
        with pytest.raises(ConnectionClosed):
            last.send(bytes(2**20 + 2))
            last.recv(60)
    eventually(lambda: "stentor_streams 0.0" in small.client.get("/metrics").text)


def test_the_review_list_and_results_are_bounded_and_expire(small):
    sound, _ = joined(("john", "smoke"), ("cori", "smoke"), ("john", "bees"), pause=1)
    job = small.finished(small.upload("/v1/scan", ("john", "smoke")))
    turns = small.stream(sound)
    kept = small.client.get("/v1/review").json()
    assert len(turns) > 2 >= len(kept)
    assert kept[0]["turn"] == turns[-1]
    eventually(lambda: small.client.get("/v1/review").json() == [])
    assert small.client.get(f"/v1/review/{kept[0]['id']}/audio").status_code == 404
    assert small.client.get(f"/v1/jobs/{job['id']}").status_code == 404


def test_it_starts_with_no_set_up_and_ends_cleanly_with_no_token_in_its_log(home):
    with serving(home / "new", token="") as server:
        address, _, token = server.announced.split()[-1].partition("#token=")
        assert address.startswith("http://127.0.0.1:")
        assert len(token) >= 32
        assert server.client.get(f"/v1/speakers?token={token}").status_code == 401
        server.client.headers["Authorization"] = f"Bearer {token}"
        assert server.upload("/v1/speakers/john/recordings", ("john", "ferry")).is_success
        long = "long.flac", pack_losslessly(np.tile(samples("john", "smoke"), 10), RATE)
        assert server.upload("/v1/scan", long).status_code == 202
        status, _, errors = finished("serve", "--port", server.port)
        assert (status, "in use" in errors, "--port" in errors) == (2, True, True)
        with server.socket("/v1/listen", {"Authorization": f"Bearer {token}"}) as stream:
            status, errors = server.stop()
            with pytest.raises(ConnectionClosed, match="1012"):
                stream.recv()
    assert (status, token in errors, "Traceback" in errors) == (0, False, False)
    assert stentor.list_speakers(store=home / "new" / "voices.db")[0].speaker == "john"


def test_a_chosen_token_is_never_printed(empty_server):
    assert empty_server.announced == f"Stentor is at {empty_server.url}/\n"


@pytest.mark.parametrize("killed_after", [1, 6])
def test_no_acknowledged_enrolment_is_lost_to_a_kill(home, killed_after):
    acknowledged, enough = [], threading.Event()

    def keep_enrolling(client):
        with suppress(httpx.TransportError):
            for number in range(client, 400, 4):
                audio = "take.flac", pack_losslessly(samples("john", "bees")[number:30_000], RATE)
                answer = server.upload(f"/v1/speakers/s{number}/recordings", audio)
                acknowledged.append(answer.raise_for_status().json()["speaker"])
                if len(acknowledged) >= killed_after:
                    enough.set()

    with serving(home) as server, ThreadPoolExecutor(4) as pool:
        clients = pool.map(keep_enrolling, range(4))
        assert enough.wait(120)
        server.process.kill()
        list(clients)
    assert set(acknowledged) <= {each.speaker for each in stentor.list_speakers()}
    (answer,) = stentor.identify((samples("john", "smoke"), RATE))
    assert answer.candidates


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on open files")
@pytest.mark.parametrize(("ceiling", "kept"), [(2048, 300), (256, 192)])
def test_with_256_open_files_connections_never_use_them_up(tmp_path, ceiling, kept):
    before = f"import resource\nresource.setrlimit(resource.RLIMIT_NOFILE, (256, {ceiling}))"
    with serving(tmp_path, before=before, STALL_SECONDS=300) as server, ExitStack() as stack:
        held = 0
        for _ in range(300):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", server.port), 30))
            with suppress(ConnectionError):
                client.sendall(b"GET /metrics HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1\r\n")
                client.settimeout(0.02)
                try:
                    client.recv(1)
                except TimeoutError:
                    held += 1
        assert held >= kept
        stack.close()
        eventually(lambda: server.client.get("/v1/speakers").status_code == 200)
        assert "open files" not in server.stop()[1]
