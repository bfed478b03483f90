import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stentor import Recording, RecordingError, Samples
from stentor.audio.augmentation import in_noise, through_telephone
from stentor.audio.noise import add_noise
from stentor.audio.pieces import cut_points, pieces_at
from stentor.audio.speech import MAX_SPEECH_SECONDS, load_speech, prepare
from stentor.audio.stream import resample
from stentor.base.arrays import quantile
from support import RATE, embedding, samples

TIME = np.arange(4 * RATE) / RATE
NOISE = np.random.default_rng(0).normal(size=len(TIME))


def speech_of(signal):
    return load_speech(Recording(Samples(signal, RATE)))


def likeness(builtin, changed):
    original = embedding(builtin.encoder, speech_of(samples("ljspeech", "smoke")))
    return original @ embedding(builtin.encoder, speech_of(changed))


def sine(hz):
    return np.sin(2 * np.pi * np.cumsum(np.broadcast_to(hz, TIME.shape)) / RATE)


@given(st.floats(-120, 90), st.integers(0, 400), st.sampled_from([0, 1e-5]))
def test_gain_and_surrounding_silence_change_nothing(builtin, gain_db, hops, hiss):
    around = hiss * NOISE[: 160 * hops]
    padded = np.concatenate([around, samples("ljspeech", "smoke"), around])
    assert likeness(builtin, padded * 10 ** (gain_db / 20)) > 0.98


@pytest.mark.parametrize(
    "insert",
    [8 * sine(1000)[: RATE // 2], np.append(np.zeros(200), [30, -30]), 0.5 * sine(440)[:RATE]],
    ids=["bleep", "click", "tone"],
)
def test_a_bleep_or_a_click_inside_speech_does_no_harm(builtin, insert):
    speech = samples("ljspeech", "smoke")
    assert likeness(builtin, np.insert(speech, 2 * RATE, insert)) > 0.9


def test_a_soft_sentence_after_a_loud_one_is_kept():
    loud, soft = samples("john", "smoke"), samples("john", "bridge")
    expected = speech_of(loud).seconds + speech_of(soft).seconds
    assert speech_of(np.append(loud, soft / 8)).seconds > 0.9 * expected


NOT_SPEECH = {
    "silence": 0 * TIME,
    "offset": 0 * TIME + 0.3,
    "white noise": NOISE,
    "rumble": np.cumsum(NOISE),
    "bursts": NOISE * (TIME % 0.5 < 0.25),
    "swelling noise": NOISE * (1.05 + sine(4)),
    "tone": sine(440),
    "beeps": sine(1000) * (TIME % 0.6 < 0.3) + 1e-3 * NOISE,
    "hum": sum(sine(50 * k) / k for k in range(1, 30)),
    "buzzer": np.sign(sine(180)) * (TIME % 1 < 0.6),
    "siren": sine(900 + 400 * sine(0.5)),
    "sweep": sine(100 * 2 ** (1.5 * TIME)),
    "dialling": (sine(697 + 80 * (TIME * 4 // 1 % 4)) + sine(1209 + 130 * (TIME * 4 // 1 % 3)))
    * (TIME % 0.25 < 0.15),
    "clicks": 1.0 * (np.arange(len(TIME)) % 3_000 == 0) + 1e-4 * NOISE,
}


@pytest.mark.parametrize("kind", NOT_SPEECH)
def test_noise_tones_and_silence_are_no_speech(kind):
    with pytest.raises(RecordingError):
        speech_of(NOT_SPEECH[kind])


@pytest.mark.parametrize("name", ["car", "crowd", "pink"])
def test_real_noise_is_no_speech(shared, name):
    with pytest.raises(RecordingError, match="no speech"):
        load_speech(Recording(shared / "speech" / "noise" / f"{name}.flac"))


def test_half_a_second_of_speech_is_enough():
    speech = samples("john", "smoke")
    assert speech_of(speech[RATE // 2 :][: round(0.58 * RATE)]).seconds >= 0.5
    with pytest.raises(RecordingError, match="too short"):
        speech_of(speech[RATE // 2 :][: round(0.4 * RATE)])


def test_quality_is_judged_from_the_signal():
    speech = samples("john", "smoke")
    assert speech_of(speech).notes == ()
    assert speech_of(resample(resample(speech, RATE, 8_000), 8_000, RATE)).notes == ("narrowband",)
    assert speech_of(np.clip(8 * speech, -1, 1)).notes == ("clipped",)
    ratios = [
        speech_of(add_noise(speech, NOISE, snr, np.random.default_rng(0))).quality.snr_db
        for snr in (25, 15)
    ]
    assert ratios[0] - ratios[1] == pytest.approx(10, abs=2)


def test_the_imitated_channels_are_recognised_as_such():
    speech = speech_of(samples("john", "smoke"))
    assert "narrowband" in prepare(through_telephone(speech).audio).notes
    assert "noisy" in prepare(in_noise(speech).audio).notes


def test_speech_after_a_long_silence_is_found_and_much_speech_is_capped():
    speech = samples("john", "smoke")
    late = speech_of(np.append(np.zeros(500 * RATE, np.float32), speech))
    assert late.seconds == pytest.approx(speech_of(speech).seconds, abs=0.2)
    much = speech_of(np.tile(speech, 130))
    assert "shortened" in much.notes
    assert much.audio.seconds == MAX_SPEECH_SECONDS


def test_pieces_cover_the_speech_and_are_cut_at_the_pause():
    first, second = samples("john", "smoke"), samples("cori", "bees")
    speech = speech_of(np.concatenate([first, np.zeros(RATE), second]))
    pieces = pieces_at(speech, cut_points(speech, shortest=0.4, longest=2, pause=0.2))
    assert np.array_equal(np.concatenate([piece.power for piece in pieces]), speech.power)
    assert all(40 <= len(piece.power) <= 200 for piece in pieces)
    gap = len(first) / RATE + 0.5
    assert not any(p.audio.start < gap < p.audio.start + p.audio.seconds for p in pieces)


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=30), st.floats(0, 1))
def test_quantile_equals_numpys(values, share):
    assert quantile(np.array(values), share) == pytest.approx(np.quantile(values, share), abs=1e-6)
