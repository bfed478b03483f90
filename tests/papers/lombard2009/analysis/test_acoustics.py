import csv

import numpy as np
import parselmouth
import pytest

import stentor
from stentor import Recording, Refusal, Samples, StentorError
from stentor.audio.decode import decode
from stentor.audio.encode import write_audio
from stentor.audio.stream import resample
from support import clip, samples
from vowels import FORMANTS_HZ, RATE, vowel


def measured(signal, rate=RATE, **options):
    (result,) = stentor.analyze([Recording(Samples(signal, rate))], **options).recordings
    return result


@pytest.mark.parametrize("hz", [100, 250, 400])
@pytest.mark.parametrize("pause", [0, RATE // 2])
def test_a_held_vowel_is_measured_whole(hz, pause):
    found = measured(np.pad(vowel(FORMANTS_HZ["æ"], hz, seconds=1.5, snr_db=35), pause))
    assert [found.f1_hz, found.f2_hz, found.f3_hz] == pytest.approx(FORMANTS_HZ["æ"][:3], rel=0.04)
    assert (found.pitch_hz, found.speech_seconds) == pytest.approx((hz, 1.5), rel=0.08)
    assert found.hnr_db == pytest.approx(35, abs=2)


def test_tones_sirens_noise_and_silence_are_no_vowels():
    time = np.arange(RATE) / RATE
    siren = np.sign(np.sin(2 * np.pi * (400 * time + 200 * time**2))) / 2
    noise = np.random.default_rng(0).normal(0, 0.1, RATE)
    for signal in (np.sin(2 * np.pi * 440 * time) / 2, siren, noise, 0 * time, noise[:100]):
        assert isinstance(measured(signal), Refusal)


def test_formants_survive_a_rate_of_8_khz():
    found = measured(resample(vowel(FORMANTS_HZ["e"], 130, seconds=1), RATE, 8000), 8000)
    assert [found.f1_hz, found.f2_hz, found.f3_hz] == pytest.approx(FORMANTS_HZ["e"][:3], rel=0.04)


def test_the_pitch_range_of_a_planted_glide():
    glide = 150 * 2 ** (np.linspace(0, 5, RATE) / 12)
    found = measured(vowel(FORMANTS_HZ["a"], glide, seconds=1))
    assert found.pitch_range_semitones == pytest.approx(0.9 * 5, abs=0.25)


def test_the_tracks_give_the_medians_in_python_and_as_csv(cli, tmp_path):
    path, output = clip("john", "ferry"), tmp_path / "tracks.csv"
    (line,) = cli("analyze", path, "--tracks", output, "--format", "jsonl").lines
    tracks, lost = stentor.measure_tracks([path, "gone.wav"])
    with output.open() as file:
        rows = list(csv.DictReader(file))
    assert isinstance(lost, Refusal) and len(rows) == len(tracks.time_s) == len(tracks.to_frame())
    for key in ("f1_hz", "f2_hz", "f3_hz", "hnr_db", "cpp_db"):
        cells = [float(row[key]) for row in rows if row["vowel"] == "1" and row[key]]
        own = np.nanmedian(getattr(tracks, key)[tracks.vowel])
        assert [np.median(cells), own] == pytest.approx([line[key]] * 2, abs=1e-3)
    assert {row["f1_hz"] for row in rows if not row["pitch_hz"]} == {""}


def test_the_tracks_replace_no_input_and_the_ceiling_is_checked(tmp_path):
    write_audio(path := tmp_path / "a.wav", samples("john", "ferry"), RATE)
    with pytest.raises(StentorError, match="is an input"):
        stentor.analyze(path, tracks=path)
    with pytest.raises(StentorError, match="3000 to 8000"):
        stentor.analyze(path, formant_ceiling=5.5)


def test_formants_of_normal_speech_agree_with_praat(shared):
    corpus = [r for r in stentor.read_corpus(shared / "speech" / "emodb") if r.effort == "normal"]
    gaps = []
    for recording, found in zip(corpus[::5], stentor.analyze(corpus[::5]).recordings, strict=True):
        sound = parselmouth.Sound(decode(recording).samples.astype(float), RATE)
        pitch, burg = sound.to_pitch(), sound.to_formant_burg()
        voiced = pitch.xs()[pitch.selected_array["frequency"] > 0]
        praat = np.nanmedian([[burg.get_value_at_time(n, t) for n in (1, 2)] for t in voiced], 0)
        gaps.append(np.abs([found.f1_hz, found.f2_hz] / praat - 1))
    assert np.median(gaps, axis=0).max() < 0.08


def test_gain_and_a_dc_offset_change_no_measure_of_the_voice():
    plain, changed = (
        measured(x) for x in (samples("john", "ferry"), samples("john", "ferry") / 50 + 0.2)
    )
    for key in ("pitch_hz", "f1_hz", "f2_hz", "hnr_db", "cpp_db", "alpha_ratio_db"):
        assert getattr(changed, key) == pytest.approx(getattr(plain, key), rel=0.01)
