from itertools import pairwise, product

import numpy as np
import pytest
from scipy import signal

from stentor import RecordingError
from stentor.audio.playback import find_clips, join_clips, locate_clips
from support import RATE, SEXES, TEXTS, samples

CLIPS = [samples(voice, text)[: 3 * RATE] for text, voice in product(TEXTS, SEXES)]
LATE = 37_000


def channel_vocoder(played):
    """Noise under twelve bands' envelopes, so that nothing of the waveform is left."""
    noise, heard = np.random.default_rng(0).normal(size=len(played)), 0
    edges = np.geomspace(250, 3_600, 13)
    for band in pairwise(edges):
        sections = signal.butter(2, band, "band", fs=RATE, output="sos")
        envelope = signal.lfilter([0.01], [1, -0.99], np.abs(signal.sosfilt(sections, played)))
        heard = heard + envelope * signal.sosfilt(sections, noise)
    return np.float32(heard + 1e-4 * noise)


@pytest.fixture(scope="module")
def script():
    """The script, and where each clip lies in it, by the waveforms' own correlation."""
    joined = join_clips(CLIPS)
    return joined, np.array([signal.correlate(joined, c, "valid").argmax() for c in CLIPS])


@pytest.fixture(scope="module")
def far_end(script):
    heard = channel_vocoder(np.pad(script[0], (LATE, 0)))
    return np.float32(signal.resample_poly(heard, 1002, 1000)), (script[1] + LATE) * 1.002


def test_clips_are_found_after_a_late_start_drift_and_a_vocoder(far_end):
    heard, starts = far_end
    assert locate_clips(CLIPS, heard) == pytest.approx(starts, abs=0.03 * RATE)
    for clip, found in zip(CLIPS, find_clips(CLIPS, 1e-4 * heard), strict=True):
        assert len(found) == len(clip) + 0.3 * RATE


def test_what_was_lost_or_cut_out_is_not_taken_for_another_take(far_end):
    heard, starts = far_end[0].copy(), far_end[1].astype(int)
    heard[starts[10] + RATE : starts[10] + 2 * RATE] = 0
    first, last = starts[3] + RATE, starts[6] - RATE // 4
    places = locate_clips(CLIPS, np.delete(heard, slice(first, last)))
    lost = [3, 4, 5, 10]
    assert [i for i, place in enumerate(places) if place is None] == lost
    expected = np.delete(np.where(starts > first, starts - (last - first), starts), lost)
    assert [p for p in places if p is not None] == pytest.approx(expected, abs=0.03 * RATE)


def test_a_silent_clip_keeps_the_times_and_is_not_missed(far_end):
    clips = [clip if i % 3 == 0 else 0 * clip for i, clip in enumerate(CLIPS)]
    assert [found is None for found in find_clips(clips, far_end[0])] == [False, True, True] * 5


@pytest.mark.parametrize(
    ("recorded", "cause"),
    [
        (lambda heard: heard[: len(heard) // 3], "too little of the script: 4 of 15"),
        (lambda heard: heard[::-1], "not a recording of the script"),
        (lambda heard: join_clips(CLIPS[::-1]), "not a recording of the script"),
        (lambda heard: 0 * heard, "not a recording of the script"),
        (lambda heard: heard[:100], "not a recording of the script"),
    ],
)
def test_another_recording_is_refused_with_the_cause(far_end, recorded, cause):
    with pytest.raises(RecordingError, match=cause):
        find_clips(CLIPS, recorded(far_end[0]))
