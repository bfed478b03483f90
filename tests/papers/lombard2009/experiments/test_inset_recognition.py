from itertools import product

import numpy as np
import pytest

from stentor import Recording
from stentor.encoders.gmm_ubm import PRESETS, GmmUbm
from stentor.papers.lombard2009.experiments.cells import recognition_cells
from stentor.papers.lombard2009.experiments.inset_recognition import (
    Fold,
    System,
    draw_in_sets,
    recognise,
    ucn_lrt,
)
from stentor.papers.lombard2009.experiments.partition import CLEAN, Clip, halves
from stentor.stats.gmm import Gmm

SPEAKERS = [f"s{n:02}" for n in range(16)]


SIZE = 30  # of a made-up frame


def clip_of(frames, speaker="a", condition="normal", text=None):
    return Clip(Recording("x", speaker, text=text), condition, {CLEAN: frames}, {"mfcc": frames})


def test_ucn_by_hand():
    scores = np.array([[1.0, 9, 4, 2], [0, 0, 0, 3]])
    assert ucn_lrt(scores, np.zeros(2), cohort=2).tolist() == [6, 3]
    assert ucn_lrt(scores[:, :1], np.array([-1.0, 5])).tolist() == [2, -5]


def test_in_sets_are_balanced_and_take_turns():
    draws = draw_in_sets(list("ffffmmmmmm"), 3, 0)
    assert draws[:, :4].sum(axis=1).tolist() == [2] * 6
    assert draws.sum(axis=0).tolist() == [3] * 10


def planted(voice, seconds=16):
    """Run the protocol on frames around `voice(random, speaker, condition, half)`."""
    random = np.random.default_rng(0)
    clips = [
        clip_of(random.normal(voice(random, n, c, h), 1, (100 * seconds, SIZE)), speaker, c, h)
        for (n, speaker), c, h in product(enumerate(SPEAKERS), ("normal", "loud"), "ab")
    ]
    encoder = GmmUbm(
        PRESETS["lombard-2009"], Gmm(np.ones(1), np.zeros((1, SIZE)), np.ones((1, SIZE)))
    )
    in_sets, sides = draw_in_sets([None] * 16, 1, 0), halves(clips)
    folds = [Fold(*pair, SPEAKERS, "normal", in_sets, encoder, 0) for pair in (sides, sides[::-1])]
    return recognise(folds, ["normal", "loud"], [])


def test_adaptation_mends_a_planted_mismatch_and_the_gate_protects_neutral_speech():
    plain, loud = np.random.default_rng(1).normal(0, 1, (2, 16, SIZE))
    result = planted(lambda _, n, condition, __: loud[n] + 2 if condition == "loud" else plain[n])
    eer = {
        (c.table, c.row, c.column): c.value
        for c in recognition_cells(result, {"normal": [], "loud": []})
    }
    assert result.longest_test == 12
    assert eer["VII", "normal", "12 s"] < 20
    assert eer["IX", "loud", "loud"] < eer["VII", "loud", "12 s"] / 2
    assert eer["IX", "loud", "normal"] > 35
    assert eer["XI", "loud", "normal"] == pytest.approx(eer["VII", "normal", "12 s"], abs=2)
    assert eer["X", "loud, 15 s", "loud"] == eer["figure 16", "adaptation", "matched"]
    gain = 100 - 100 * eer["XI", "loud", "loud"] / eer["VII", "loud", "12 s"]
    assert eer["XII", "adaptation and detector", "loud"] == pytest.approx(gain)


def test_voices_that_share_nothing_between_halves_are_at_chance():
    result = planted(lambda random, *_: random.normal(0, 1, SIZE), seconds=4)
    assert len(result.rankings) == 5 * 2 * 2  # systems, conditions, and no tests of 12 s
    assert min(ranking.eer() for ranking in result.rankings.values()) > 0.25
    assert result.eer_percent(System(), "normal", 12) is None
