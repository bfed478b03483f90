"""Cutting speech into pieces at its pauses, where a new talker is likeliest to begin."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from stentor.audio.spectrum import FRAME, FRAMES_PER_SECOND, HOP, RATE
from stentor.audio.speech import Speech
from stentor.audio.vad import Activity
from stentor.base.arrays import Ints, decibels, moving

WHOLE_SECONDS = 5.0  # less speech than this is embedded whole
QUIET_FRAMES = 9  # a cut goes where this many frames together are the quietest
SKIPPED_FRAME_DB = 2.0  # each frame of a pause counts as that much quieter still


def cut_points(speech: Speech, *, shortest: float, longest: float, pause: float) -> Ints:
    """Return the rows of `speech.power` at which pieces begin, and lastly the number of rows.

    A stretch is halved at its best break while it is over `longest`, or holds a `pause`,
    and while both halves would be at least `shortest`. All three are in seconds.
    """
    frames = np.flatnonzero(speech.activity.kept)
    skipped = np.diff(frames, prepend=frames[0] - 1) - 1
    quiet = -moving(decibels(speech.power.sum(axis=1)), QUIET_FRAMES).mean(axis=0)
    merit = quiet + SKIPPED_FRAME_DB * skipped
    margin = round(shortest * FRAMES_PER_SECOND)
    points, open_stretches = [len(frames)], [(0, len(frames))]
    while open_stretches:
        start, stop = open_stretches.pop()
        if stop - start > 2 * margin:
            best = start + margin + int(merit[start + margin : stop - margin].argmax())
            if max((stop - start) / longest, skipped[best] / pause) > FRAMES_PER_SECOND:
                open_stretches += [(start, best), (best, stop)]
                continue
        points.append(start)
    return np.sort(points)


def pieces_at(speech: Speech, points: Ints) -> list[Speech]:
    """The speech between consecutive `cut_points`. Each piece's `audio.start` is its own."""
    if len(points) == 2:
        return [speech]
    frames, whole = np.flatnonzero(speech.activity.kept), speech.activity
    pieces = []
    for start, stop in pairwise(points):
        first, last = frames[start], frames[stop - 1]
        span = slice(first, last + 1)
        flags = (whole.kept[span], whole.spoken[span], whole.loud[span])
        if not flags[2].any():  # a soft piece has its own louder frames
            flags = (flags[0], flags[1], flags[1] if flags[1].any() else flags[0])
        audio = replace(
            speech.audio,
            samples=speech.audio.samples[first * HOP : last * HOP + FRAME],
            start=speech.audio.start + first * HOP / RATE,
        )
        activity = Activity(*flags, whole.level_db, whole.snr_db)
        pieces.append(Speech(audio, activity, speech.power[start:stop], speech.gain))
    return pieces
