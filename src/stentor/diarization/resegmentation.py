"""Letting neighbouring pieces vouch for each other, since people talk for longer than a piece."""

from collections.abc import Sequence

import numpy as np

from stentor.base.arrays import Floats
from stentor.diarization.pieces import Piece

# The chance that the talker is drawn anew: within unbroken speech, and after a pause.
CHANGE = (0.15, 0.6)
PAUSE_SECONDS = 0.3
TRACK_ODDS = 2  # that the segmenter is right to call two nearby pieces one speaker, or two
NEAR_SECONDS = 5.0  # so near, it heard them in one chunk


def track_evidence(pieces: Sequence[Piece]) -> Floats:
    """The segmenter's log10 odds that two pieces are one speaker's, shape (pieces, pieces)."""
    start, end, window, track = np.array(
        [(p.start, p.end, p.window, p.track) for p in pieces], float
    ).T
    gaps = np.maximum(start[:, None] - end, start - end[:, None])
    compared = (
        (gaps < NEAR_SECONDS) & (window[:, None] == window) & ~np.isnan(track[:, None] + track)
    )
    np.fill_diagonal(compared, False)
    return np.where(track[:, None] == track, 1, -1) * compared * np.log10(TRACK_ODDS)


def resegment(pieces: Sequence[Piece], log10_ratios: Floats, prior: Floats) -> Floats:
    """Each voice's posterior for each piece, by a hidden Markov model along each track.

    `log10_ratios` has shape (pieces, voices), and `prior` is each voice's share of the talk.
    """
    chains: dict[tuple[float, int | None], list[int]] = {}
    for index in sorted(range(len(pieces)), key=lambda i: pieces[i].start):
        chains.setdefault((pieces[index].window, pieces[index].track), []).append(index)
    posteriors = np.empty_like(log10_ratios)
    for chain in chains.values():
        starts, ends, pauses = np.array(
            [(pieces[i].start, pieces[i].end, pieces[i].pause) for i in chain]
        ).T
        pauses[1:] = np.maximum(pauses[1:], starts[1:] - ends[:-1])
        change = np.asarray(np.interp(pauses, [0, PAUSE_SECONDS], CHANGE))
        posteriors[chain] = smooth(10 ** log10_ratios[chain], prior, change)
    return posteriors


def smooth(ratios: Floats, prior: Floats, change: Floats) -> Floats:
    """Return each state's posterior at each piece, by the forward-backward algorithm.

    `ratios` (pieces, states) are likelihoods, `prior` (states,) is what a fresh draw follows, and
    `change` (pieces,) the chance of one.
    """
    posteriors = np.empty_like(ratios)
    belief = prior
    for step, likelihood in enumerate(ratios):
        belief = ((1 - change[step]) * belief + change[step] * prior) * likelihood
        posteriors[step] = belief = belief / belief.sum()
    future = np.ones_like(prior)
    for step in range(len(ratios) - 1, 0, -1):
        future = future * ratios[step]
        future = (1 - change[step]) * future + change[step] * (prior @ future)
        future /= future.max()
        posteriors[step - 1] *= future
    return posteriors / posteriors.sum(axis=1, keepdims=True)
