import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stentor
from stentor import Recording, RecordingError, Samples
from stentor.audio.decode import decode, decode_windows
from stentor.audio.encode import pack_losslessly, unpack
from stentor.audio.stream import resample
from support import RATE, samples, save


@pytest.fixture
def speech():
    return samples("john", "smoke")


def test_resampling_keeps_a_tone_and_removes_what_would_alias():
    time = np.arange(48_000) / 48_000
    low = resample(np.sin(2 * np.pi * 440 * time) + np.sin(2 * np.pi * 11_000 * time), 48_000, RATE)
    expected = np.sin(2 * np.pi * 440 * np.arange(RATE) / RATE)
    assert np.abs(low - expected)[100:-100].max() < 0.01


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.wav", {"codec": "pcm_s24le", "rate": 44_100}),
        ("a.wav", {"codec": "pcm_f64le", "rate": 96_000}),
        ("a.aiff", {}),
        ("a.flac", {"rate": 22_050}),
        ("misnamed.mp3", {"container": "wav", "codec": "pcm_s16le"}),
        ("http: ünï #1?.wav", {}),
    ],
)
def test_lossless_formats_give_the_same_samples(tmp_path, speech, name, options):
    found = decode(Recording(save(tmp_path / name, speech, **options))).samples
    assert np.corrcoef(found[: len(speech)], speech[: len(found)])[0, 1] > 0.999


@pytest.mark.parametrize(
    "arrange",
    [
        lambda x: [x, x],
        lambda x: [x, -x],
        lambda x: [0 * x, x],
        lambda x: [0.2 * np.roll(x, 150), x],
        lambda x: [np.random.default_rng(0).normal(0, 0.2, len(x)), x],
        lambda x: [0 * x] * 9 + [x],
    ],
)
def test_one_talker_on_several_channels_just_works(speech, arrange):
    found = decode(Recording(Samples(np.array(arrange(speech)).T, RATE))).samples
    assert max(abs(np.corrcoef(np.roll(speech, d), found)[0, 1]) for d in (0, 150)) > 0.999


@pytest.mark.parametrize("crosstalk", [0, 0.1])
def test_two_talkers_on_two_channels_need_a_choice(speech, crosstalk):
    other = samples("cori", "bees")
    left, right = np.append(speech, 0 * other), np.append(0 * speech, other)
    both = Samples(np.column_stack([left + crosstalk * right, right + crosstalk * left]), RATE)
    with pytest.raises(RecordingError, match="`channel=`"):
        decode(Recording(both))
    assert np.array_equal(decode(Recording(both, channel=2)).samples, both.samples[:, 1])
    with pytest.raises(RecordingError, match="no channel 3"):
        decode(Recording(both, channel=3))


def test_two_talkers_with_one_envelope_need_a_choice(speech):
    own, other = (x[: 3 * RATE].reshape(30, -1) for x in (speech, samples("cori", "bees")))
    other = other * (own.std(axis=1) / other.std(axis=1))[:, None]
    with pytest.raises(RecordingError, match="different talkers"):
        decode(Recording(Samples(np.column_stack([own.ravel(), other.ravel()]), RATE)))


def test_a_second_talker_is_noticed_even_in_a_later_window(speech):
    other, quiet = samples("cori", "bees"), np.zeros(20 * RATE, np.float32)
    left = np.concatenate([speech, quiet, 0 * other])
    right = np.concatenate([0 * speech, quiet, other])
    with pytest.raises(RecordingError, match="different talkers"):
        list(decode_windows(Recording(Samples(np.column_stack([left, right]), RATE)), seconds=10))


@given(st.lists(st.tuples(st.integers(0, 90), st.integers(1, 40)), min_size=1, max_size=4))
def test_spans_give_exactly_those_samples_once(ranges):
    ramp = np.arange(10 * RATE, dtype=np.float32)
    spans = tuple((start / 10, (start + length) / 10) for start, length in ranges)
    wanted = np.zeros(len(ramp), bool)
    for start, length in ranges:
        wanted[start * 1600 : (start + length) * 1600] = True
    assert np.array_equal(decode(Recording(Samples(ramp, RATE), spans=spans)).samples, ramp[wanted])


def test_a_format_that_changes_midway_is_read_whole(tmp_path, speech):
    parts = [save(tmp_path / f"{rate}.mp2", speech, rate=rate) for rate in (32_000, 48_000)]
    (tmp_path / "both.mp2").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert decode(Recording(tmp_path / "both.mp2")).seconds == pytest.approx(
        2 * len(speech) / RATE, abs=0.2
    )


def test_damage_in_the_middle_is_noted_and_does_not_shift_the_rest(tmp_path, speech):
    whole = np.tile(speech, 3)
    content = bytearray(save(tmp_path / "a.flac", whole).read_bytes())
    quarter = len(content) // 4
    content[quarter : 2 * quarter] = bytes(quarter)
    (tmp_path / "a.flac").write_bytes(content)
    found = decode(Recording(tmp_path / "a.flac"))
    assert found.damaged
    assert found.samples[-2 * RATE :] == pytest.approx(whole[-2 * RATE :], abs=1e-4)
    assert len(found.samples) == len(whole)


@pytest.mark.parametrize("dtype", [np.int16, np.int32, np.uint8])
def test_integer_samples_are_scaled(speech, dtype):
    scale = 2.0 ** (8 * np.dtype(dtype).itemsize - 1)
    pcm = np.round((speech + (dtype == np.uint8)) * scale).astype(dtype)
    assert np.abs(decode(Recording(Samples(pcm, RATE))).samples - speech).max() < 0.005


def test_kept_audio_is_lossless():
    pcm = np.random.default_rng(0).integers(-(2**15), 2**15 - 1, 5_000) / np.float32(2**15)
    found, rate = unpack(pack_losslessly(pcm.astype(np.float32), RATE))
    assert rate == RATE
    assert np.array_equal(found, pcm)


def wav(path, rate, channels, size):
    form = struct.pack("<IHHIIHH", 16, 1, channels, rate, 2 * rate * channels, 2 * channels, 16)
    path.write_bytes(b"RIFF\xff\xff\xff\xffWAVEfmt " + form + b"data\xff\xff\xff\xff")
    with path.open("ab") as file:
        file.truncate(size)
    return path


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda p: p, "no such file"),
        (lambda p: p.write_bytes(b""), "empty"),
        (lambda p: p.write_text("<html>Not found</html>"), "not an audio file"),
        (lambda p: wav(p, RATE, 1, 44), "no audio"),
        (lambda p: wav(p, 1, 1, 10**6), "sample rate"),
        (lambda p: wav(p, 10**7, 1, 10**6), "sample rate"),
        (lambda p: wav(p, RATE, 60, 10**6), "60 channels"),
        (lambda p: save(p, np.full(RATE, np.nan), codec="pcm_f32le"), "not numbers"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, make, cause):
    make(tmp_path / "a.wav")
    (result,) = stentor.detect(tmp_path / "a.wav")
    assert cause in result.error


def test_a_playlist_does_not_pass_for_the_file_that_it_names(tmp_path, speech):
    save(tmp_path / "real.wav", speech)
    (tmp_path / "a.wav").write_text("ffconcat version 1.0\nfile real.wav\n")
    (result,) = stentor.detect(tmp_path / "a.wav")
    assert "not an audio file" in result.error


def test_a_bare_array_is_refused(speech):
    with pytest.raises(stentor.StentorError, match="with their rate"):
        stentor.detect(speech)
    (result,) = stentor.detect((speech, RATE))
    assert result.effort == "normal"


@given(st.lists(st.tuples(st.integers(0, 3_000), st.integers(0, 255)), max_size=12), st.data())
def test_a_mangled_file_gives_a_result_or_a_refusal(tmp_path_factory, changes, data):
    path = (
        tmp_path_factory.mktemp("mangled")
        / f"a.{data.draw(st.sampled_from(['wav', 'flac', 'mp3']))}"
    )
    content = bytearray(save(path, samples("john", "smoke")[: 2 * RATE]).read_bytes())
    for position, value in changes:
        content[position % data.draw(st.sampled_from([64, len(content)]))] = value
    path.write_bytes(content)
    (result,) = stentor.detect(path)
    assert isinstance(result, stentor.Refusal) or np.isfinite(result.level)
