import hashlib
import io
import itertools
import os
import socket
import threading

import numpy as np
import pytest

import stentor
from stentor import Encoded, Recording
from stentor.audio.decode import decode, decode_windows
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
