from dataclasses import replace

import numpy as np

from stentor.papers.shout2017 import psm
from stentor.papers.shout2017.dtw import align
from stentor.papers.shout2017.psm import analyse
from support import RATE, samples

SPEECH = samples("john", "ferry")


def test_dtw_follows_a_planted_change_of_tempo_under_a_tilt():
    source = analyse(SPEECH, RATE)
    taken = (np.linspace(0, 1, 500) ** 1.5 * (len(source.voiced) - 1)).round().astype(int)
    tilted = source.energies[taken] * np.geomspace(0.3, 10, psm.BANDS)
    partners = align(source, replace(source, energies=tilted, voiced=source.voiced[taken]))
    assert np.mean(np.abs(taken[partners] - np.arange(len(partners)))[source.voiced] <= 1) > 0.95
