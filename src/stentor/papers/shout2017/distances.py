"""How far apart two spectra are, over the mapping's 20 mel bands and whatever their levels."""

from collections.abc import Iterable

import numpy as np

from stentor.base.arrays import Floats
from stentor.papers.shout2017.dtw import Matched
from stentor.papers.shout2017.psm import FLOOR, Bands


def distance_db(first: Floats, second: Floats) -> Floats:
    """The RMS difference of natural-log band energies (…, 20), less its mean, in decibels."""
    return 10 / np.log(10) * (first - second).std(axis=-1)


def frame_distance_db(bands: Bands, matched: Matched) -> Floats:
    """The distance of each paired frame of the source, or of a conversion of it, to the target."""
    frames = matched.frames[matched.paired]
    return distance_db(bands.logarithms[frames], matched.wanted[matched.paired])


def band_shares(bands: Bands) -> Floats:
    """How the energy of a whole recording is shared among the bands, shape (20,)."""
    total = bands.energies.sum(axis=0)
    return total / total.sum()


def long_term_spectrum(shares: Iterable[Floats]) -> Floats:
    """The natural log of the mean of some recordings' `band_shares`."""
    return np.log(np.mean(list(shares), axis=0) + FLOOR)
