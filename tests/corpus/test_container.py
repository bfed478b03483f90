import hashlib
import io
import itertools
import os
import socket
import threading

import numpy as np
import pytest
from typer.main import get_command

import stentor
from stentor import Encoded, Recording
from stentor.audio.decode import decode, decode_windows
from stentor.cli.app import app
from stentor.corpus.reader import gather
from support import KNOWN, RATE, clip, samples, save


class Trickle:
    """A stream with nothing but `read`, which gives less than is asked for."""

    def __init__(self, content):
        self._content = io.BytesIO(content)

    def read(self, size):
        return self._content.read(min(size, 1_000))


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3", "a.m4a", "a.webm"])
@pytest.mark.parametrize("wrap", [bytes, bytearray, io.BytesIO, Trickle])
def test_content_in_memory_decodes_as_its_file_does(tmp_path, name, wrap):
    path = save(tmp_path / name, samples("john", "smoke"))
    (recording,) = gather(wrap(path.read_bytes()))
    assert np.array_equal(decode(recording).samples, decode(Recording(path)).samples)


def test_every_job_takes_streams_and_reports_their_names(store, builtin):
    path = clip("john", "smoke")
    content = path.read_bytes()
    with path.open("rb") as file:
        results = stentor.identify([path, file, Encoded(content, "upload"), content], store=store)
        assert not file.closed
    assert [result.file for result in results] == [str(path), str(path), "upload", "audio"]
    assert len({result.candidates for result in results}) == 1
    assert stentor.scan(Trickle(content), store=store).segments[0].candidate == "john"
    (exhibit,) = stentor.compare(KNOWN / "john", Trickle(content), model=builtin).questioned
    assert exhibit.sha256 == hashlib.sha256(content).hexdigest()
    listed = Recording(Encoded(Trickle(clip("cori", "bees").read_bytes())), "cori")
    assert stentor.enroll_corpus([listed], store=store)[0].added


def test_an_unusable_stream_is_refused_with_its_cause(monkeypatch):
    assert "empty" in next(stentor.detect(b"")).error
    assert "not an audio file" in next(stentor.detect(str(clip("john", "bees")).encode())).error
    with pytest.raises(stentor.StentorError, match="binary mode"):
        stentor.detect(io.StringIO("text"))
    (closed := io.BytesIO()).close()
    with pytest.raises(stentor.StentorError, match="closed"):
        stentor.detect(closed)
    monkeypatch.setattr("stentor.corpus.reader.MAX_STREAM_BYTES", 5_000)
    with pytest.raises(stentor.StentorError, match="limited to"):
        stentor.detect(io.BytesIO(bytes(6_000)))


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile real.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\nfile:{path}\n#EXT-X-ENDLIST\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\nhttp://{address}/a.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_content_in_memory_opens_no_path_or_address(tmp_path, monkeypatch, playlist):
    monkeypatch.chdir(tmp_path)
    path = save(tmp_path / "real.ts", samples("john", "smoke"))
    with socket.create_server(("127.0.0.1", 0)) as server:
        text = playlist.format(path=path, address=f"127.0.0.1:{server.getsockname()[1]}")
        (result,) = stentor.detect(Encoded(text.encode(), "list.m3u8"))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert result.error == "not an audio file, or too damaged to read"  # not even its header


def test_windows_come_from_a_pipe_that_is_still_open(tmp_path):
    speech = np.tile(samples("john", "smoke"), 3)
    content = save(tmp_path / "a.flac", speech).read_bytes()
    reading, writing = os.pipe()
    with open(reading, "rb") as source, open(writing, "wb", 0) as sink:  # noqa: PTH123
        writer = threading.Thread(target=sink.write, args=[content])
        writer.start()
        windows = decode_windows(Recording(Encoded(source)), seconds=1)
        early = list(itertools.islice(windows, 3))
        closer = threading.Thread(target=lambda: (writer.join(), sink.close()))
        closer.start()
        found = np.concatenate([window.samples for window in [*early, *windows]])
        closer.join()
    assert [window.start for window in early] == [0, 1, 2]
    assert len(speech) > 6 * RATE
    assert found == pytest.approx(speech, abs=1e-4)


def headerless(path, encoding, rate):
    return save(path, samples("john", "smoke"), rate=rate, container=encoding)


@pytest.mark.parametrize(
    ("name", "encoding", "rate", "stated"),
    [
        ("a.ul", "mulaw", 8_000, {}),
        ("a.ULAW", "mulaw", 8_000, {}),
        ("a.al", "alaw", 8_000, {}),
        ("a.sln", "s16le", 8_000, {}),
        ("a.sln16", "s16le", 16_000, {}),
        ("a.ul", "mulaw", 11_025, {"raw_rate": 11_025}),
        ("a.ul", "wav", 22_050, {"raw_rate": 8_000}),
        ("a.pcm", "s16be", 32_000, {"raw_rate": 32_000, "raw_encoding": "s16be"}),
        ("a.wav", "alaw", 8_000, {"raw_rate": 8_000, "raw_encoding": "alaw"}),
        ("a.mp2", "mp2", 32_000, {"raw_rate": 8_000, "raw_encoding": "alaw"}),
    ],
)
def test_headerless_audio_is_read_as_stated(tmp_path, name, encoding, rate, stated):
    path = headerless(tmp_path / name, encoding, rate)
    for source in (path, Encoded(path.read_bytes(), name)):
        found = decode(Recording(source, **stated))
        assert found.format.rate == rate
        assert found.seconds == pytest.approx(len(samples("john", "smoke")) / RATE, abs=0.07)


@pytest.mark.parametrize("name", ["a.sw", "a.sb", "a.uw", "a.raw", "a.pcm"])
def test_no_rate_is_ever_assumed(tmp_path, name):
    (result,) = stentor.detect(headerless(tmp_path / name, "s16le", 8_000))
    assert "`raw_rate=`" in result.error


def test_an_endless_raw_stream_is_read_only_as_far_as_needed():
    class Endless:
        given = 0

        def read(self, size):
            self.given += 640
            return b"\0\x40" * 320

    line = Endless()
    recording = Recording(Encoded(line), raw_rate=RATE, raw_encoding="s16le")
    windows = list(itertools.islice(decode_windows(recording, seconds=0.2), 5))
    assert np.array_equal(np.concatenate([w.samples for w in windows]), np.full(RATE, 0.5))
    assert line.given < 1.3 * 2 * RATE


@pytest.mark.parametrize("coding", ["ulaw,embedded-shorten-v2.00", "pcm,embedded-shorten-v2.00"])
def test_a_shortened_sphere_file_gets_its_cause(coding):
    header = (
        "NIST_1A\n   1024\nchannel_count -i 1\nsample_count -i 8000\nsample_rate -i 8000\n"
        f"sample_n_bytes -i 1\nsample_coding -s{len(coding)} {coding}\nend_head\n"
    )
    (result,) = stentor.detect(header.encode().ljust(1024) + b"ajkg\2" + bytes(range(256)) * 20)
    assert "shorten" in result.error


def test_every_command_that_reads_audio_takes_the_reading_options():
    commands = {}
    for name, command in get_command(app).commands.items():
        for part, each in getattr(command, "commands", {"": command}).items():
            commands[name, part] = {option for p in each.params for option in p.opts}
    wanted = {"--track", "--channel", "--raw-rate", "--raw-encoding"}
    reading = {name for (name, _), options in commands.items() if wanted <= options}
    without = {name for name, _ in commands} - reading
    assert without == {"speakers", "recordings", "models", "migrate", "evaluate", "case", "serve"}
    assert wanted <= commands["soundcheck", "add"]


def test_the_options_reach_known_speakers_and_the_journal(cli, tmp_path):
    (tmp_path / "known" / "john").mkdir(parents=True)
    save(tmp_path / "known" / "john" / "a.pcm", samples("john", "bees"), container="s16le")
    asked = headerless(tmp_path / "b.pcm", "s16le", RATE)
    raw = ("--raw-encoding", "s16le", "--format", "jsonl")
    words = ("identify", asked, "--known", tmp_path / "known", "--resume", tmp_path / "j", *raw)
    right, slow = (cli(*words, "--raw-rate", rate).lines[0] for rate in (RATE, 14_000))
    assert right["candidates"][0]["speaker"] == "john"
    assert slow["speech_seconds"] > right["speech_seconds"]
    compared = cli("compare", KNOWN / "john", "--questioned", asked, "--raw-rate", RATE, *raw)
    assert f"--raw-rate {RATE}" in compared.lines[0]["selection"]
