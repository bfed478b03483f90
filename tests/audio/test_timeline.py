"""Times are the player's, whatever happens in the container."""

from fractions import Fraction

import av
import numpy as np
import pytest

import stentor
from stentor import Encoded, Recording, RecordingError
from stentor.audio.decode import decode, decode_windows
from stentor.audio.stream import as_frame
from support import RATE, samples, save

JOHN, CORI = ("john", "smoke"), ("cori", "bees")


def mux(path, tracks, *, codec="aac", rate=RATE, video=0, edit=lambda packets: packets):
    """Write (samples, start) tracks, beside `video` seconds of picture. `edit` alters packets."""
    with av.open(str(path), "w") as output:
        packets = []
        if video:
            picture = output.add_stream("flv" if path.suffix == ".flv" else "mpeg4", rate=5)
            picture.codec_context.width = picture.codec_context.height = 16
            for index in range(5 * video):
                frame = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8), "rgb24")
                frame.pts, frame.time_base = index, Fraction(1, 5)
                packets += picture.encode(frame)
            packets += picture.encode(None)
        for signal, start in tracks:
            frame = as_frame(columns := np.reshape(signal, (len(signal), -1)), RATE)
            frame.pts, frame.time_base = round(start * RATE), Fraction(1, RATE)
            stream = output.add_stream(
                codec, rate=rate, layout=("mono", "stereo")[columns.shape[1] - 1]
            )
            packets += edit([*stream.encode(frame), *stream.encode(None)])
        output.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def place(signal, audio):
    """The time at which `signal` is heard."""
    size = len(signal) + len(audio.samples)
    match = np.fft.irfft(np.fft.rfft(audio.samples, size) * np.fft.rfft(signal, size).conj(), size)
    assert match.max() > 0.6 * signal @ signal
    return match.argmax() / RATE


@pytest.mark.parametrize(
    ("name", "codec", "start"),
    [("a.mp4", "aac", 3), ("a.mkv", "flac", 0.05), ("a.mkv", "pcm_u8", 2), ("a.ts", "aac", 12),
     ("a.ts", "mp2", 40), ("a.flv", "aac", 100)],
)  # fmt: skip
def test_sound_that_starts_late_keeps_its_time(tmp_path, name, codec, start):
    speech = samples(*JOHN)
    path = mux(tmp_path / name, [(speech, start)], codec=codec, video=int(start) + 6)
    found = decode(Recording(path))
    assert place(speech, found) == pytest.approx(start, abs=0.07 if codec == "aac" else 0.005)
    assert not found.samples[: round(0.5 * start * RATE)].any()
    assert not found.damaged


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [("a.mka", "libopus", 48_000), ("a.ts", "aac", RATE), ("a.mka", "mp2", 48_000)],
)
def test_single_lost_packets_become_silence(tmp_path, name, codec, rate):
    speech = np.append(samples(*CORI), samples(*JOHN))

    def lose(packets):
        return [p for i, p in enumerate(packets) if i % 7 != 3 or i > len(packets) / 3]

    options = {"codec": codec, "rate": rate}
    whole = decode(Recording(mux(tmp_path / f"whole-{name}", [(speech, 0)], **options)))
    found = decode(Recording(mux(tmp_path / name, [(speech, 0)], edit=lose, **options)))
    end = samples(*JOHN)
    assert (whole.damaged, found.damaged) == (False, True)
    assert place(end, found) == pytest.approx(place(end, whole), abs=0.004)


def test_timestamps_that_only_jitter_add_no_silence(tmp_path):
    def jitter(packets):
        for packet in packets[1:-1:3]:
            packet.pts = packet.dts = packet.pts + round(0.9 * packet.duration)
        return packets

    path = mux(tmp_path / "a.mka", [(samples(*JOHN), 0)], codec="flac", edit=jitter)
    found = decode(Recording(path))
    assert found.samples == pytest.approx(samples(*JOHN), abs=1e-4)
    assert not found.damaged


@pytest.mark.parametrize(
    ("suffix", "first", "second"),
    [
        (".ogg", ("libopus", 48_000), ("libopus", 8_000)),
        (".ogg", ("libopus", RATE), ("libopus", 48_000)),
        (".mp3", ("mp3", 44_100), ("mp3", RATE)),
        (".mp2", ("mp2", RATE), ("mp2", 48_000)),
        (".aac", ("aac", 48_000), ("aac", RATE)),
        (".aac", ("aac", RATE), ("aac", 48_000)),
        (".ts", ("mp2", 32_000), ("mp2", 48_000)),
    ],
)
def test_parts_in_different_formats_follow_each_other(tmp_path, suffix, first, second):
    content = b"".join(
        save(tmp_path / f"part{suffix}", samples(*turn), codec=codec, rate=rate).read_bytes()
        for turn, (codec, rate) in ((JOHN, first), (CORI, second))
    )
    (path := tmp_path / f"both{suffix}").write_bytes(content)
    for source in (path, Encoded(content)):
        found = decode(Recording(source))
        assert place(samples(*CORI), found) == pytest.approx(len(samples(*JOHN)) / RATE, abs=0.25)


@pytest.mark.parametrize(("suffix", "codec"), [(".mp3", "mp3"), (".ogg", "libopus")])
@pytest.mark.parametrize("order", [1, -1])
def test_a_stereo_part_beside_a_mono_one_is_never_mixed(tmp_path, suffix, codec, order):
    left, right = (samples(*turn)[: 2 * RATE] for turn in (CORI, ("ljspeech", "smoke")))
    parts = [np.tile(samples(*JOHN), 4), np.column_stack([left, right])][::order]
    path = tmp_path / f"a{suffix}"
    with path.open("wb") as file:
        for part in parts:
            file.write(mux(tmp_path / f"b{suffix}", [(part, 0)], codec=codec).read_bytes())
    with pytest.raises(RecordingError, match="channels 1 and 2 hold different talkers"):
        decode(Recording(path))
    found = decode(Recording(path, channel=2))
    assert (place(right, found) > place(samples(*JOHN), found)) == (order == 1)
    with pytest.raises(RecordingError, match="its channels are 1 to 2"):
        decode(Recording(path, channel=3))


@pytest.mark.parametrize(
    "beside",
    [lambda x: 0 * x, lambda x: 0 * x[:RATE], lambda x: np.column_stack([0.5 * x, x])],
    ids=["silence", "short silence", "stereo"],
)
def test_one_talker_on_several_tracks_just_works(tmp_path, beside):
    speech = samples(*JOHN)
    path = mux(tmp_path / "a.mkv", [(beside(speech), 0), (speech, 0)], codec="flac")
    assert np.corrcoef(decode(Recording(path)).samples, speech)[0, 1] > 0.999


def test_different_talkers_on_two_tracks_need_a_choice(tmp_path):
    path = mux(tmp_path / "a.mp4", [(samples(*JOHN), 0), (samples(*CORI), 20)], video=30)
    for seconds in (5, 60):
        with pytest.raises(RecordingError, match=r"sound tracks 1 and 2 .* `track=`"):
            list(decode_windows(Recording(path), seconds=seconds))
    assert place(samples(*CORI), decode(Recording(path, track=2))) == pytest.approx(20, abs=0.07)
    (result,) = stentor.detect(Recording(path, track=3))
    assert "no track 3" in result.error
