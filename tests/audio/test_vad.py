import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stentor
from stentor import Recording, RecordingError, Samples
from stentor.audio.augmentation import add_noise, in_noise, through_telephone
from stentor.audio.decode import decode
from stentor.audio.pieces import cut_points, pieces_at
from stentor.audio.spectrum import HOP, power_spectra
from stentor.audio.speech import MAX_SPEECH_SECONDS, load_speech, prepare
from stentor.audio.stream import resample
from stentor.audio.vad import MIN_EVIDENCE, VadStream, detect_speech, speech_log_odds, utterances
from stentor.base.arrays import quantile
from support import RATE, embedding, samples, save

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


def tune(seed):
    """Plucked notes over a bass line."""
    random, sound = np.random.default_rng(seed), 0 * TIME
    for lowest, beat in ((262, 0.25), (98, 0.5)):
        hz = lowest * 2 ** (random.choice([0, 2, 4, 7, 9, 12], 16) / 12)[(TIME // beat).astype(int)]
        sound += sum(sine(k * hz) / k**1.3 for k in range(1, 9)) * np.exp(-6 * (TIME % beat))
    return sound / sound.std()


NOT_SPEECH = {
    "tune": tune(0),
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


HEARD = pytest.mark.xfail(reason="a known limit: 1.7 s of this babble count as speech", strict=True)


@pytest.mark.parametrize("name", ["car", pytest.param("crowd", marks=HEARD), "pink"])
def test_real_noise_is_no_speech(shared, name):
    with pytest.raises(RecordingError, match="no speech"):
        load_speech(Recording(shared / "speech" / "noise" / f"{name}.flac"))


@pytest.mark.parametrize("seed", range(3))
def test_music_before_between_and_after_is_left_out(builtin, seed):
    speech = samples("ljspeech", "smoke")
    music = tune(seed) * speech.std()
    call = np.concatenate([music, speech, music[::-1], speech, music])
    assert speech_of(call).seconds == pytest.approx(2 * speech_of(speech).seconds, rel=0.08)
    assert likeness(builtin, call) > 0.9


@pytest.mark.parametrize("kind", ["tune", "siren", "white noise", "hum"])
def test_speech_over_another_sound_stays_speech(kind):
    speech = samples("john", "smoke")
    mixed = add_noise(speech, NOT_SPEECH[kind], 5, np.random.default_rng(0))
    assert speech_of(mixed).seconds == pytest.approx(speech_of(speech).seconds, rel=0.2)


def test_hold_music_names_nobody(shared, campplus, tmp_path):
    folder, store = shared / "faults" / "music", tmp_path / "voices.db"
    stentor.enroll_corpus(folder / "known", store=store, model=campplus)
    calls = [folder / f"{name}.opus" for name in ("man", "tune1", "tune2")]
    man, *tunes = stentor.identify(calls, store=store, model=campplus)
    assert man.speaker is None
    assert all("no speech found" in str(each) for each in tunes)


def test_weak_evidence_counts_only_as_part_of_an_utterance():
    weak, strong = np.full(20, MIN_EVIDENCE / 40), np.full(20, MIN_EVIDENCE / 15)
    odds = np.concatenate([weak, np.full(100, -5), strong, np.full(20, -5), weak])
    assert np.array_equal(utterances(odds), (odds > 0) & (np.arange(len(odds)) >= 20))


@given(st.lists(st.integers(0, 4 * RATE), max_size=8), st.integers(0, 2 * HOP))
def test_a_stream_gives_what_the_whole_gives_within_half_a_second(cuts, trimmed):
    sound = np.concatenate([samples("john", "smoke"), tune(0) / 5, samples("cori", "bees")])
    sound = sound[trimmed:].astype(np.float32)
    stream, parts, heard = VadStream(), [], 0
    for block in np.split(sound, np.cumsum(cuts, dtype=int)):
        parts.append(stream.push(block))
        heard += len(block)
        assert heard - HOP * sum(map(len, parts)) <= 0.4 * RATE
    whole = speech_log_odds(power_spectra(sound))
    assert np.concatenate([*parts, stream.finish()]) == pytest.approx(whole, abs=1e-3)


@pytest.mark.parametrize("length", [0, 399, 400, 560, 720, 1_500])
def test_a_few_frames_or_none_are_no_speech(length):
    found = detect_speech(power_spectra(samples("john", "smoke")[RATE:][:length]))
    assert found.seconds == 0


def test_audio_that_was_once_taken_as_speech_is_never_refused():
    audio = decode(Recording(Samples(tune(0), RATE)))
    assert prepare(audio, min_seconds=0).seconds > 3.9


def test_the_bandwidth_is_within_what_the_file_can_hold(tmp_path):
    path = save(tmp_path / "call.wav", samples("john", "smoke"), rate=8_000)
    assert 3_500 < load_speech(Recording(path)).quality.bandwidth_hz <= 4_000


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
