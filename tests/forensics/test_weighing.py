"""The statistics of a finding, on made-up voiceprints."""

import re
from dataclasses import replace

import numpy as np
import pytest

from planted import MODEL, World
from stentor.backend.site import Take
from stentor.forensics import validation
from stentor.forensics.comparison import Finding, KnownSpeaker
from stentor.forensics.matched_conditions import Heard, Imitation
from stentor.forensics.statement import conclusion, verbal_strength
from stentor.forensics.weighing import Weigher


@pytest.fixture(autouse=True)
def _fewer_resamples(monkeypatch):
    monkeypatch.setattr(validation, "RESAMPLES", 30)


class Planted:
    def __init__(self, speakers, imitation=None):
        self._takes = [[Take(known, known.voiceprint) for known in own] for own in speakers]
        self._imitation = imitation or Imitation()

    def takes(self, conditions):
        return self._takes

    def imitated(self, side, conditions):
        return self._imitation


def weigh(world, speakers, questioned="ana", **how):
    weigher = speakers if isinstance(speakers, Weigher) else Weigher(MODEL, Planted(speakers))
    known = [Heard(world.say("ana", **how), 60) for _ in range(2)]
    return weigher.weigh(known, Heard(world.say(questioned, **how), 60), "m")


def test_a_like_population_validates_within_what_its_size_supports(lenient):
    world = World(10)
    weigher = Weigher(MODEL, Planted(world.people(range(20))))
    same, different = (weigh(world, weigher, name) for name in ("ana", "ben"))
    assert (same.obstacle, different.obstacle) == (None, None)
    assert same.validation is different.validation
    assert 1 < same.cautious_log10_lr == same.interval[0] < same.log10_lr <= np.log10(190 + 1)
    assert 0 > different.cautious_log10_lr == different.interval[1] > different.log10_lr
    assert different.log10_lr >= -np.log10(20 + 1)


def test_the_interval_covers_what_other_populations_give(lenient):
    world = World(1, noise=1.3)
    known = [Heard(world.say("ana"), 60) for _ in range(2)]
    probe = Heard(world.say("ana"), 60)
    populations = (Planted(world.people(range(16 * n, 16 * n + 16))) for n in range(6))
    weights = [Weigher(MODEL, each).weigh(known, probe, "m") for each in populations]
    weights = [weight for weight in weights if weight.obstacle is None]
    typical = np.median([weight.log10_lr for weight in weights])
    assert len(weights) >= 5
    assert sum(w.interval[0] <= typical <= w.interval[1] for w in weights) >= len(weights) - 1
    assert all(weight.interval[1] - weight.interval[0] < 2 for weight in weights)


def test_a_channel_that_the_population_lacks_is_not_validated_until_it_has_it():
    world = World(2)
    channel = 1.2 * world.direction()
    weight = weigh(world, world.people(range(20)), "ben", channel=channel)
    assert (weight.obstacle, weight.validation, weight.interval) == ("unlike", None, None)
    assert "cross_score" in [measure.name for measure in weight.likeness if not measure.like]
    weight = weigh(world, world.people(range(20), channel=channel), "ben", channel=channel)
    assert weight.obstacle is None
    assert weight.log10_lr < 0


def test_an_imitated_channel_is_trusted_less_and_a_cleaner_case_is_no_worse():
    world = World(3)
    speakers = world.people(range(12))
    real, imitated = (
        {m.name: m for m in weigh(world, Weigher(MODEL, Planted(speakers, how))).likeness}
        for how in (Imitation(), Imitation(telephone=True))
    )
    assert imitated["cross_score"].high < real["cross_score"].high
    assert real["treble_db"].high == np.inf


@pytest.mark.parametrize("mode", ["whisper", "scream"])
def test_ordinary_speech_validates_no_other_mode(mode):
    world = World(4)
    weight = weigh(world, world.people(range(12)), notes=(mode,))
    assert weight.obstacle == "unlike"
    assert mode in [measure.name for measure in weight.likeness if not measure.like]


def test_there_is_no_strength_unless_the_whole_interval_of_cllr_is_below_1(lenient):
    world = World(15)
    assert weigh(world, world.people(range(4))).obstacle == "too-few"
    # Most of these speakers have recordings of other people among their own.
    mixed = world.people(range(8))
    for own in mixed[:5]:
        own[1::2] = [replace(k, voiceprint=world.say(object())) for k in own[1::2]]
    weight = weigh(world, mixed)
    assert weight.validation.figures.cllr < 1 < weight.validation.intervals.cllr[1]
    assert (weight.obstacle, weight.cautious_log10_lr) == ("uninformative", None)


@pytest.mark.parametrize(
    ("ratios", "words"),
    [
        (
            (8, 150, 300),
            "150 times more probable if the speaker in Q is Ana.* 8 and 300.* give weak",
        ),
        ((1 / 90, 1 / 40, 1 / 12), "is another person.* 12 and 90.* moderate .*rather than Ana"),
        ((0.9, 30, 90), "support neither view"),
    ],
)
def test_the_words_follow_the_cautious_end(ratios, words):
    world = World(6)
    low, log10_lr, high = np.log10(ratios)
    weight = replace(weigh(world, Weigher(MODEL)), log10_lr=log10_lr, obstacle=None)
    finding = Finding(**vars(weight), questioned=None, speaker=KnownSpeaker("Ana", "f", (), None))
    vars(finding)["interval"] = low, high
    assert re.search(words, conclusion(finding, "Q"))


@pytest.mark.parametrize(
    ("ratio", "words"),
    [
        (1.5, "no support"),
        (5, "weak"),
        (99.9, "moderately strong"),
        (1 / 50, "moderate support for a d"),
    ],
)
def test_the_verbal_scale(ratio, words):
    assert verbal_strength(np.log10(ratio)).startswith(words)
