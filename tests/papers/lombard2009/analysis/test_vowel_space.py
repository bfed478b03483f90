from collections import Counter

import numpy as np
import pytest

from stentor import Recording, Samples, analyze
from vowels import FORMANTS_HZ, RATE, vowel

CORNERS = {symbol: np.array(FORMANTS_HZ[symbol], float) for symbol in "iau"}


def test_a_planted_expansion_is_found_on_the_vowels_that_both_conditions_have(tmp_path):
    wider = {symbol: hz * [1.2, 1, 1, 1, 1] for symbol, hz in CORNERS.items()}
    ways = {"normal": CORNERS | {"æ": FORMANTS_HZ["æ"]}, "loud": wider}
    corpus, lines = [], []
    for effort, vowels in ways.items():
        signal = np.concatenate([vowel(hz, 120, snr_db=55) for hz in vowels.values()])
        corpus.append(Recording(Samples(signal, RATE, effort), "ana", effort=effort))
        lines += [f"{effort} 1 {0.3 * n} 0.3 {symbol}_I\n" for n, symbol in enumerate(vowels)]
    (tmp_path / "a.ctm").write_text("".join(lines), "utf-8")
    analysis = analyze(corpus, phones=tmp_path / "a.ctm", report=tmp_path / "a.html")
    for mean in analysis.vowels:
        planted = ways[mean.condition][mean.vowel][:2]
        assert [mean.f1_hz, mean.f2_hz] == pytest.approx(planted, rel=0.03)
    normal, loud = (c for c in analysis.contrasts if c.measure == "vowel_space_khz2")
    (ax, ay), (bx, by) = ((wider[symbol] - wider["i"])[:2] / 1000 for symbol in "au")
    assert len(analysis.vowels) == 7
    assert (loud.mean, loud.change) == pytest.approx((abs(ax * by - ay * bx) / 2, 1.2), rel=0.05)
    assert loud.mean / normal.mean == pytest.approx(loud.change)
    assert analysis.recordings[1].syllables_per_second == pytest.approx(3 / 0.9, rel=0.05)
    assert "<h2>Vowel space" in (tmp_path / "a.html").read_text("utf-8")


@pytest.mark.parametrize("lag", [0, 0.12, -0.07])
def test_alignments_that_lag_behind_their_audio_are_moved(tmp_path, lag):
    order = np.random.default_rng(0).choice(list("iau"), 24)
    parts = [vowel(CORNERS[x], 120, seconds=0.12, snr_db=55) for x in order]
    parts = [np.pad(part, (RATE // 10 + 400 * (n * n % 5), 0)) for n, part in enumerate(parts)]
    starts = np.cumsum([len(part) for part in parts]) / RATE - 0.12 - lag
    lines = (f"a 1 {max(start, 0)} 0.12 {x}\n" for start, x in zip(starts, order, strict=True))
    (tmp_path / "a.ctm").write_text("".join(lines))
    corpus = [Recording(Samples(np.concatenate(parts), RATE, "a"))]
    analysis = analyze(corpus, phones=tmp_path / "a.ctm")
    assert any("fit the audio best" in note for note in analysis.notes) == bool(lag)
    assert {mean.vowel: mean.count for mean in analysis.vowels} == Counter(order)
    for mean in analysis.vowels:
        assert [mean.f1_hz, mean.f2_hz] == pytest.approx(CORNERS[mean.vowel][:2], rel=0.04)
    kept = analyze(corpus, phones=tmp_path / "a.ctm", phones_shift=0)
    assert (kept.vowels == analysis.vowels) != bool(lag)
