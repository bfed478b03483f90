"""What the routes give, against the command line and the library."""

import json
from urllib.parse import quote

import numpy as np
import pytest

import stentor
from serving import silence
from stentor.audio.encode import pack_losslessly, unpack
from stentor.cli.terminal import as_flags
from support import RATE, clip, joined, samples

ODD_NAME = '=<img src=x onerror="alert(1)">/recordings ?#%20 Zoë'


def flac(signal, name="log.flac"):
    return name, pack_losslessly(signal, RATE)


def names(server):
    return [each["speaker"] for each in server.client.get("/v1/speakers").json()]


def test_identify_and_verify_give_the_command_lines_objects(server, served_store, cli):
    call, shared = clip("john", "smoke"), ("--store", served_store, "--format", "jsonl")
    for path, fields, words in [
        ("/v1/identify", {}, ["identify", call]),
        (
            "/v1/identify",
            {"time": "0-3", "top": 1},
            ["identify", call, "--time", "0-3", "--top", 1],
        ),
        ("/v1/identify", {"among": ["ljspeech"]}, ["identify", call, "--among", "ljspeech"]),
        ("/v1/speakers/john/verify", {"prior": 0.2}, ["verify", "john", call, "--prior", 0.2]),
    ]:
        (line,) = cli(*words, *shared).lines
        found = server.upload(path, ("john", "smoke"), **fields).json()
        found["remedy"] = found["remedy"] and as_flags(found["remedy"])
        assert found == line | {"file": call.name}
    assert server.client.get("/v1/speakers").json() == cli("speakers", "list", *shared).lines


def test_an_enrolment_counts_at_once_from_either_side(empty_server, served_store, cli, tmp_path):
    server = empty_server
    assert names(server) == []
    assert server.upload("/v1/identify", ("john", "smoke")).status_code == 409
    enrolled = server.upload("/v1/speakers/john/recordings", ("john", "ferry")).json()
    words = ["enroll", "john", clip("john", "ferry"), "--store", tmp_path / "other.db"]
    assert [enrolled] == [e | {"file": "ferry.opus"} for e in cli(*words, "--format=jsonl").lines]

    def best(voice):
        return server.upload("/v1/identify", (voice, "smoke")).json()["candidates"][0]["speaker"]

    assert best("john") == best("cori") == "john"
    assert cli("enroll", "cori", clip("cori", "ferry"), "--store", served_store).status == 0
    assert best("cori") == "cori"
    assert server.client.delete("/v1/speakers/cori").status_code == 204
    assert best("cori") == "john"
    assert b"cori" not in served_store.read_bytes()


def test_a_migration_is_followed(server, served_store, ubm):
    assert server.upload("/v1/identify", ("john", "smoke")).is_success
    stentor.migrate(ubm, store=served_store)
    (expected,) = stentor.identify(clip("john", "smoke"), store=served_store)
    found = server.upload("/v1/identify", ("john", "smoke")).json()
    assert found["candidates"][0]["score"] == expected.candidates[0].score
    assert server.client.get("/v1/about").json()["model"] == "ubm.safetensors"
    stentor.migrate("builtin", store=served_store)
    assert server.client.get("/v1/about").json()["model"] == "builtin"


def test_mistakes_are_mended_under_any_name(server):
    client, odd = server.client, f"/v1/speakers/{quote(ODD_NAME, safe='')}"
    added = server.upload(f"{odd}/recordings", ("john", "smoke")).json()
    assert added["speaker"] == ODD_NAME
    (recording,) = client.get(odd).json()["recordings"]
    heard, rate = unpack(client.get(f"/v1/recordings/{recording['id']}/audio").content)
    assert rate == RATE
    assert np.corrcoef(heard, samples("john", "smoke"))[0, 1] > 0.999
    assert client.post("/v1/speakers/john/merge", json={"speaker": ODD_NAME}).is_success
    assert names(server) == ["john", "ljspeech"]
    assert client.patch(f"/v1/recordings/{added['id']}", json={"speaker": "jo"}).is_success
    assert client.patch("/v1/speakers/jo", json={"speaker": "ann"}).is_success
    assert names(server) == ["ann", "john", "ljspeech"]
    assert client.delete(f"/v1/recordings/{added['id']}").is_success
    assert names(server) == ["john", "ljspeech"]
    assert client.delete(f"/v1/recordings/{added['id']}").status_code == 404
    assert "did you mean john" in client.delete("/v1/speakers/John").json()["error"]


@pytest.mark.parametrize(
    "path", ["identify", "speakers/ana/recordings", "detect", "decode", "scan"]
)
def test_bad_audio_is_refused_with_its_cause(server, path):
    for content, cause in [(b"", "empty"), (b"Dear Sir, " * 500, "not an audio file")]:
        answer = server.upload(f"/v1/{path}", ("call.wav", content))
        assert answer.status_code == 422
        assert cause in answer.json()["error"]
    assert names(server) == ["john", "ljspeech"]


def test_no_option_is_ignored(server):
    call, content = ("john", "smoke"), clip("john", "smoke").read_bytes()
    for answer, cause in [
        (server.upload("/v1/identify", flac(silence(2))), "no speech"),
        (server.upload("/v1/identify", call, chanel=2), "chanel"),
        (server.upload("/v1/identify", call, channel=2), "no channel 2"),
        (server.upload("/v1/identify", call, effort="furious"), "furious"),
        (server.upload("/v1/identify?top=1", call), "not in the address"),
        (server.client.post("/v1/identify", files=[("audio", content)] * 2), "twice"),
    ]:
        assert answer.status_code == 422
        assert cause in answer.json()["error"]


def test_a_request_cannot_make_the_server_open_a_file(server):
    path = str(clip("john", "smoke"))
    playlist = f"ffconcat version 1.0\nfile '{path}'\n".encode()
    for answer in [
        server.client.post("/v1/identify", data={"audio": path}),
        server.upload("/v1/identify", (path, b"")),
        server.upload("/v1/identify", ("list.ffconcat", playlist)),
        server.upload("/v1/identify", ("john", "smoke"), store=path),
    ]:
        assert answer.status_code == 422
    assert server.client.get("/page/%2e%2e/app.py").status_code == 404


def test_decode_gives_all_the_samples(server):
    sound = np.tile(samples("john", "smoke"), 10)
    pcm = np.frombuffer(server.upload("/v1/decode", flac(sound)).content, "<i2")
    assert len(pcm) == len(sound) > 45 * RATE
    assert np.corrcoef(pcm, sound)[0, 1] > 0.999


def test_a_scan_runs_as_a_job_and_exports_under_new_names(server, served_store):
    sound, _ = joined(("john", "smoke"), ("cori", "smoke"), pause=1)
    job = server.finished(server.upload("/v1/scan", flac(sound)))
    expected = stentor.scan(flac(sound)[1], store=served_store).segments
    found = [(turn["start"], turn["end"], turn["voice"]) for turn in job["result"]["segments"]]
    assert found == [(turn.start, turn.end, turn.voice) for turn in expected]
    renaming = {"names": {found[-1][2]: ODD_NAME}}
    files = {
        name: server.client.post(f"/v1/jobs/{job['id']}/{name}", json=renaming).text
        for name in job["files"]
    }
    assert all("Zoë" in content for content in files.values())
    assert "'=<img" in files["turns.csv"]
    assert "<img src=x" not in files["timeline.html"]
    assert found[-1][2] in server.client.get(f"/v1/jobs/{job['id']}/turns.rttm").text
    assert server.client.delete(f"/v1/jobs/{job['id']}").is_success
    assert server.client.get(f"/v1/jobs/{job['id']}").status_code == 404


def test_a_job_that_fails_says_why(empty_server):
    job = empty_server.finished(empty_server.upload("/v1/scan", flac(silence(2))))
    assert job["state"] == "failed"
    assert "no speech" in job["error"]


def test_a_comparison_takes_its_selections_and_its_case(empty_server, builtin):
    known, questioned = clip("john", "ferry"), clip("john", "smoke")
    files = {"known": known.read_bytes(), "questioned": ("call.opus", questioned.read_bytes())}

    def post(**fields):
        fields = {name: json.dumps(value) for name, value in fields.items()}
        return empty_server.client.post("/v1/compare", files=files, data=fields)

    started = post(selections={"questioned": [{"time": "0.5-4"}]}, case={"number": "<27/0042>"})
    job = empty_server.finished(started)
    comparison = stentor.compare(
        known, stentor.Recording(questioned, spans=((0.5, 4),)), model=builtin
    )
    assert job["result"][0]["log10_lr"] == pytest.approx(comparison.findings[0].log10_lr, abs=1e-3)
    report = empty_server.client.get(f"/v1/jobs/{job['id']}/report.html").text
    assert "call.opus" in report
    assert post(case={"numbr": "1"}).status_code == post(case=str(known)).status_code == 422
    assert post(selections={"known": [{}, {}]}).status_code == 422


def test_metrics_count_answers_and_hold_no_names(server):
    def metrics():
        text = server.client.get("/metrics").text
        assert "john" not in text
        return {m.rpartition(" ")[0]: m.rpartition(" ")[2] for m in text.splitlines()}

    key = 'stentor_requests_total{route="verify",status="200"}'
    before = float(metrics().get(key, 0))
    server.upload("/v1/speakers/john/verify", ("john", "smoke"))
    assert float(metrics()[key]) == before + 1
