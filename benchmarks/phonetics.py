"""The measures of `analyze` beside Praat's: planted formants, real speech, and speed.

python benchmarks/phonetics.py DATA
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import parselmouth
from parselmouth.praat import call

import stentor
from harness.options import parser_for
from harness.timing import timed
from stentor.audio.decode import decode

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from vowels import RATE, SOURCES, vowel

# Not the vowels of the tests, on which the method's constants were chosen.
VOWELS_HZ = [
    (310, 2550, 3200, 4100, 4900),
    (430, 2150, 2850, 3900, 4800),
    (620, 2000, 2800, 3850, 4800),
    (900, 1400, 2800, 3900, 4900),
    (680, 1100, 2450, 3400, 4400),
    (470, 1100, 2600, 3600, 4600),
    (500, 1500, 2500, 3500, 4500),
]
PITCHES_HZ = {"100 to 250 Hz": (100, 150, 200, 250), "300 to 400 Hz": (300, 333, 367, 400)}
KEYS = ("f1_hz", "f2_hz", "f3_hz", "pitch_hz", "hnr_db", "cpp_db", "h1_h2_db", "alpha_ratio_db")


def praat_formants(sound, times, ceiling_hz):
    found = sound.to_formant_burg(0.01, 5, ceiling_hz)
    return [np.nanmedian([found.get_value_at_time(n, t) for t in times]) for n in (1, 2, 3)]


def praat(sound, sex):
    """What a phonetician's script takes, with Praat's standard settings."""
    pitch, intensity = sound.to_pitch(0.01), sound.to_intensity(100, 0.01)
    times, hz = pitch.xs(), pitch.selected_array["frequency"]
    level = np.interp(times, intensity.xs(), intensity.values[0])
    vowels = (hz > 0) & (level > level.max() - 15)
    found = praat_formants(sound, times[vowels], 5000 if sex == "m" else 5500)
    harmonicity = sound.to_harmonicity_cc(0.01)
    hnr = np.interp(times[vowels], harmonicity.xs(), harmonicity.values[0])
    cepstrogram = call(sound, "To PowerCepstrogram", 60, 0.01, 5000, 50)
    settings = 60, 600, 0.05, "Parabolic", 0.001, 0, "Straight", "Least squares"
    peaks = call(
        call(cepstrogram, "To Table (peak prominence)", *settings), "Down to Matrix"
    ).values
    cpp = np.median(np.interp(times[vowels], peaks[:, 0], peaks[:, 2]))
    spectrogram = sound.to_spectrogram(0.03, 5000, 0.01)
    power = spectrogram.values[:, np.searchsorted(spectrogram.xs()[:-1], times[vowels])]
    bins = spectrogram.ys()[:, None]
    h1, h2 = ((power * (abs(bins / hz[vowels] - n) < 0.2)).max(axis=0) for n in (1, 2))
    high, low = power[bins[:, 0] >= 1000].sum(axis=0), power[2 : np.sum(bins < 1000)].sum(axis=0)
    ratios = (np.median(10 * np.log10(x)) for x in (h1 / h2, high / low))
    return [*found, np.median(hz[hz > 0]), np.median(hnr), cpp, *ratios]


def planted():
    print("Mean error of F1 to F3 in %, as Stentor / Praat")
    for source, snr_db in (*product(SOURCES, [45]), ("lf", 30)):
        cells = []
        for name, pitches in PITCHES_HZ.items():
            cases = list(product(VOWELS_HZ, pitches))
            signals = [vowel(*case, source=source, snr_db=snr_db, seconds=0.5) for case in cases]
            results = stentor.analyze(stentor.Recording(stentor.Samples(x, RATE)) for x in signals)
            ours = [[getattr(m, key) for key in KEYS[:3]] for m in results.recordings]
            times = np.arange(0.05, 0.45, 0.01)
            theirs = [praat_formants(parselmouth.Sound(x, RATE), times, 5500) for x in signals]
            truth = np.array([formants[:3] for formants, _ in cases])
            errors = (100 * np.abs(np.array(x) / truth - 1).mean() for x in (ours, theirs))
            cells.append("{}: {:.1f} / {:.1f}".format(name, *errors))
        print(f"  {source}, {snr_db} dB SNR", *cells, sep="; ")


def real(corpus, step):
    recordings = [r for r in stentor.read_corpus(corpus) if r.effort == "normal"][::step]
    with stentor.local_pool(1) as pool:
        our_run = timed(stentor.analyze, recordings, executor=pool)
    their_run = timed(lambda: [praat(parselmouth.Sound(str(r.path)), r.sex) for r in recordings])
    measured, theirs = our_run.result.recordings, np.array(their_run.result)
    ours = np.array([[getattr(m, key) for key in KEYS] for m in measured], float)
    seconds = sum(decode(r).seconds for r in recordings)
    print(f"{corpus.name}: {len(recordings)} normal recordings")
    for key, a, b in zip(KEYS, ours.T, theirs.T, strict=True):
        if key.endswith("hz"):
            gap = 100 * np.abs(a / b - 1)
            print(f"  {key}: median gap {np.median(gap):.1f}%, {np.mean(gap <= 8):.0%} within 8%")
        else:
            print(f"  {key}: median gap {np.median(a - b):+.1f}, r = {np.corrcoef(a, b)[0, 1]:.2f}")
    our_speed, their_speed = seconds / our_run.cpu_seconds, seconds / their_run.cpu_seconds
    print(f"  {our_speed:.0f} times real time, {our_speed / their_speed:.1f} times Praat's speed")


def syllables(ravdess):
    """Both of RAVDESS's sentences have seven syllables."""
    analysis = stentor.analyze(stentor.read_corpus(ravdess)[::3])
    for effort in ("normal", "shouted"):
        counts = [
            round(m.syllables_per_second * m.speech_seconds / (1 - m.pause_fraction))
            for m in analysis.measurements
            if m.condition == effort
        ]
        print(f"Syllables found of 7, {effort}: {np.mean(counts):.1f} ± {np.std(counts):.1f}")


if __name__ == "__main__":
    speech = parser_for(__doc__).parse_args().data / "speech"
    planted()
    for name, step in (("emodb", 2), ("ravdess", 5), ("nemo", 7)):
        real(speech / name, step)
    syllables(speech / "ravdess")
