"""Letting neighbouring pieces vouch for each other, since people talk for longer than a piece."""

from collections.abc import Sequence

import numpy as np

from stentor.base.arrays import Floats
from stentor.diarization.segmentation import Piece

# The chance that the talker is drawn anew: within unbroken speech, and after a long pause.
CHANGE_UNBROKEN, CHANGE_AFTER_PAUSE = 0.15, 0.6
PAUSE_SECONDS = 0.3


def change_chances(pieces: Sequence[Piece]) -> Floats:
    """The chance of a fresh draw before each piece."""
    starts, ends = np.array([(piece.start, piece.end) for piece in pieces]).T
    pauses = np.append(np.inf, starts[1:] - ends[:-1])
    return np.interp(pauses, [0, PAUSE_SECONDS], [CHANGE_UNBROKEN, CHANGE_AFTER_PAUSE])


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
