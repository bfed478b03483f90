from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from planted import MODEL, World
from stentor.backend import link_map
from stentor.backend.link import Link, LinkScorer
from stentor.backend.link_forecast import forecast
from stentor.backend.link_map import LinkMap, Pair, ends_of
from stentor.backend.profiles import profiles_of
from stentor.backend.scoring import Backend
from stentor.backend.voiceprint import Condition, Known
from stentor.base.arrays import unit

NAMES = list("abcdefgh")


class Radio:
    """Keeps a `share` of the voice, and adds its own mark and noise."""

    def __init__(self, world, share=0.6):
        self.world, self.share, self.mark = world, share, world.direction()

    def __call__(self, clean):
        noise = 0.35 * self.world.direction()
        heard = {
            name: unit(self.share * vector + self.mark + noise).astype(np.float32)
            for name, vector in clean.embeddings.items()
        }
        quality = clean.quality._replace(treble_db=0.0)
        return replace(clean, embeddings=heard, condition=Condition.NARROWBAND, quality=quality)


def checked(radio, people):
    pairs = [
        Pair(item.voiceprint, radio(item.voiceprint), item.speaker, False, 1.0, i, "m")
        for own in people
        for i, item in enumerate(own)
    ]
    return Link("radio", MODEL, pairs)


def scorer(people, *links):
    names = [own[0].speaker for own in people]
    return LinkScorer(Backend(MODEL, people), profiles_of(people), names, links)


@pytest.fixture(scope="module")
def crew():
    world = World(0)
    radio, people = Radio(world), world.people(NAMES, (0,) * 6)
    return world, radio, people, checked(radio, people)


def test_the_map_is_ridge_regression_and_its_errors_are_left_out_ones(crew):
    pairs = crew[3].pairs
    fitted = LinkMap.fit(pairs)
    played, heard = (x - x.mean(axis=0) for x in ends_of(pairs, fitted.condition))
    rest = heard - fitted.slope * played
    ridge = Ridge(link_map.RIDGE * np.sum(played**2) / len(played), fit_intercept=False)
    expected = fitted.slope * played + ridge.fit(played, rest).predict(played)
    found = fitted.apply(played + fitted.played_mean) - fitted.heard_mean
    np.testing.assert_allclose(found, expected, atol=1e-5)
    missed = rest[0] - ridge.fit(played[1:], rest[1:]).predict(played[:1])[0]
    np.testing.assert_allclose(fitted.errors[0], missed, atol=1e-5)


def test_the_crew_and_a_later_speaker_gain_and_strangers_do_not(crew):
    world, radio, people, link = crew
    everyone = [*people, *world.people(["later"], (0,) * 6)]
    before, after = scorer(everyone), scorer(everyone, link)
    for place, name in enumerate([*NAMES, "later"]):
        probe = radio(world.say(name))
        assert after.score(probe)[1][place] > max(before.score(probe)[1][place] + 0.5, 1.5)
    strangers = [after.score(radio(world.say(f"stranger {i}")))[1] for i in range(20)]
    assert np.mean(strangers) < -0.7
    assert np.mean(np.array(strangers) > 1) < 0.03
    expected = forecast(link, len(NAMES))
    assert expected.before < 0.3 < 0.7 < expected.after


def test_only_the_link_itself_is_told_and_the_nearest_of_two(crew):
    world, radio, people, link = crew
    phone = Radio(world)
    other = checked(phone, people)
    one, both = scorer(people, link), scorer(people, link, other)
    for probe in (world.say(name) for name in ("a", "b", "stranger")):
        assert [one.link_of(each) for each in (probe, phone(probe))] == [None, None]
        assert [both.link_of(over(probe)) for over in (radio, phone)] == [link, other]


def test_what_was_enrolled_from_the_far_end_is_not_mapped_again(crew):
    world, radio, people, link = crew
    heard = [Known(radio(world.say("far")), "far", "m") for _ in range(4)]
    scores, ratios = scorer([*people, heard], link).score(radio(world.say("far")))
    assert scores[-1] > 0.35
    assert ratios[-1] > 1.5


def test_a_sitting_that_flatters_the_clips_does_not_strengthen_the_calibration():
    leads = []
    for noise in (0.5, 0.1):
        world = World(1, noise)
        effect = checked(Radio(world), world.people(NAMES, (0,) * 6)).effects[True]
        leads.append((effect.sitting, effect.retention))
    (ordinary, kept), (flattered, kept_when_flattered) = leads
    assert flattered > 1.5 * ordinary
    assert kept_when_flattered < kept


def test_a_link_that_leaves_nothing_of_the_voice_names_and_rules_out_nobody():
    world = World(2)
    radio, people = Radio(world, share=0), world.people(NAMES, (0,) * 6)
    linked = scorer(people, checked(radio, people))
    weighed = [linked.weigh(radio(world.say(name))) for name in NAMES]
    assert {each.via for each in weighed} == {"radio"}
    assert np.abs([each.log10_lrs for each in weighed]).max() < 0.3


def test_a_link_that_changes_nothing_claims_no_recording():
    world = World(3)
    people = world.people(NAMES, (0,) * 6)
    link = checked(lambda clean: clean, people)
    assert link.detector.recall == 0
    assert scorer(people, link).link_of(world.say("a")) is None
    assert np.isfinite(forecast(link, len(NAMES))).all()
