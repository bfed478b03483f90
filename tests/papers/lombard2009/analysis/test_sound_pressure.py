import numpy as np
import pytest

from stentor import Samples, StentorError, analyze
from support import RATE, spoken

CORPUS = [spoken("john", "bees"), spoken("cori", "bees"), spoken("ljspeech", "bees")]


def tone(amplitude, name="tone", hz=1000):
    """Two seconds of tone, between stretches of quiet room noise."""
    signal = np.pad(amplitude * np.sin(2 * np.pi * hz * np.arange(2 * RATE) / RATE), 2 * RATE)
    return Samples(signal + np.random.default_rng(0).normal(0, 1e-4, len(signal)), RATE, name)


@pytest.mark.parametrize("hz", [250, 1000])
def test_the_tone_sets_the_scale(hz):
    analysis = analyze(CORPUS[:1], calibration_tone=tone(0.1, hz=hz), calibration_db=114)
    (found,), (tracks,) = analysis.recordings, analysis.tracks
    assert found.spl_db == pytest.approx(found.level_db + 114 + 23.01, abs=0.05)
    assert tracks.spl_db == pytest.approx(tracks.level_db + 114 + 23.01, abs=0.05)
    assert analyze(CORPUS[:1]).recordings[0].spl_db is None


def test_each_speaker_takes_their_own_tone_and_nobody_elses():
    analysis = analyze(CORPUS, calibration_tone=[tone(0.1, "john"), tone(0.01, "cori")])
    john, cori, other = analysis.recordings
    assert (cori.spl_db - cori.level_db) - (john.spl_db - john.level_db) == pytest.approx(20, 0.01)
    assert other.spl_db is None and "no calibration tone" in analysis.notes[0]


def test_what_is_no_clean_tone_is_refused():
    clipped = Samples(tone(2).samples.clip(-1, 1), RATE)
    for bad in (clipped, CORPUS[0], tone(0), Samples(np.zeros(RATE), RATE)):
        with pytest.raises(StentorError, match="one steady, unclipped frequency"):
            analyze(CORPUS, calibration_tone=bad)
