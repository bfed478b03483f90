"""Live streams over WebSockets, the board, and the review list."""

import json

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from serving import burst, eventually
from stentor.audio.encode import as_pcm, unpack
from stentor.audio.stream import resample
from support import RATE, joined, samples


def test_a_stream_gives_the_lines_of_listen(server, served_store, cli, tmp_path):
    sound, _ = joined(("john", "smoke"), ("cori", "smoke"), ("ljspeech", "smoke"), pause=1)
    (path := tmp_path / "radio.sln16").write_bytes(as_pcm(sound))
    expected = [
        line | {"file": "radio"} for line in cli("listen", path, "--store", served_store).lines
    ]
    assert len(expected) >= 3
    assert server.stream(sound, "name=radio", size=1_001) == expected
    turns = server.stream(resample(sound, RATE, 44_100), "rate=44100", size=2**20)
    assert [turn["effort"] for turn in turns] == [line["effort"] for line in expected]
    assert [t["end"] for t in turns] == pytest.approx([line["end"] for line in expected], abs=0.1)


def test_a_turn_ends_where_the_sender_falls_silent(server):
    with server.socket("/v1/listen") as socket:
        socket.send(as_pcm(burst("john", seconds=3)))
        turn = json.loads(socket.recv(60))
    assert turn["candidate"] == "john"
    assert turn["end"] == pytest.approx(3, abs=0.3)


def test_a_vanished_senders_turn_reaches_the_board_and_can_be_confirmed(empty_server):
    server, said = empty_server, burst("cori")
    with server.socket("/v1/board") as board:
        assert json.loads(board.recv(60))["shown"] == []
        with server.socket("/v1/listen?name=Engine%207") as socket:
            eventually(lambda: "Engine 7" in json.loads(board.recv(60))["streams"])
            socket.send(as_pcm(said))
        (review,) = eventually(lambda: json.loads(board.recv(60))["changed"])
        turn, path = review["turn"], f"/v1/review/{review['id']}"
        assert (turn["file"], turn["voice"], turn["candidate"]) == ("Engine 7", "voice-1", None)
        heard, _ = unpack(server.client.get(f"{path}/audio").content)
        start = round(turn["start"] * RATE)
        assert np.corrcoef(heard, said[start : start + len(heard)])[0, 1] > 0.999
        assert server.client.post(f"{path}/confirm", json={"speaker": "cori"}).json()["added"]
        assert eventually(lambda: json.loads(board.recv(60))["changed"])[0]["confirmed"] == "cori"
    assert server.stream(samples("cori", "bees"))[0]["candidate"] == "cori"
    assert server.client.delete("/v1/speakers/cori").is_success
    assert "cori" not in server.client.get("/v1/review").text


def test_a_wrong_stream_is_told_why(server):
    for query, status in [("rate=100", 422), ("rat=8000", 422), ("among=x", 404), ("via=x", 422)]:
        with pytest.raises(InvalidStatus) as refused:
            server.socket(f"/v1/listen?{query}")
        assert refused.value.response.status_code == status
    with server.socket("/v1/listen") as socket, pytest.raises(ConnectionClosed, match="binary"):
        socket.send("hello")
        socket.recv(60)
