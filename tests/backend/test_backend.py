from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from planted import MODEL, World
from stentor import StentorError
from stentor.backend.calibration import Bounds, Correction, Prior
from stentor.backend.decision import Rule
from stentor.backend.holdout import SiteTrials, hold_out, takes_of
from stentor.backend.profiles import profiles_of
from stentor.backend.scoring import Backend, Matches, Scorer, Site, compensator
from stentor.backend.site import cross_validated, fit_correction
from stentor.backend.voiceprint import Condition
from stentor.base.arrays import unit
from stentor.encoders.cards import cards
from stentor.stats.metrics import measure, rank

PRIORS = {kind: Prior(**card.calibration) for kind, card in cards().items()}
BOTH = (0, 0, 0, 1, 1, 1)


def trials(scores, **circumstances):
    values = dict.fromkeys(("gap", "loudness", "shortness", "degraded", "shared"), 0.0)
    columns = {
        name: np.full(len(scores), value) for name, value in (values | circumstances).items()
    }
    return Matches(np.asarray(scores, float), **columns)


def figures(world, backend, enrolled, level):
    scorer, names = Scorer(backend, profiles_of(enrolled)), [own[0].speaker for own in enrolled]
    asked = [*names, *(f"stranger {i}" for i in range(len(names)))] * 10
    ratios = np.array([scorer.score(world.say(name, level))[1] for name in asked])
    return measure(ratios.ravel(), (np.array(asked)[:, None] == names).ravel())


def test_the_planted_centre_and_shift_are_found():
    world = World(0)
    learned = compensator(world.people(range(150), BOTH))(Condition.CLEAN)
    assert unit(learned.centre) @ unit(world.centre) > 0.95
    assert unit(learned.shift.vector) @ unit(world.shift) > 0.9
    levels = [learned.shift.level(world.say("new", level).embedding, 0.5) for level in (0, 1)]
    assert levels == pytest.approx([0, 1], abs=0.3)


def test_one_persons_shouting_teaches_the_store_about_the_others():
    world = World(1)
    enrolled = world.people("abcdef")
    backends = Backend(MODEL, enrolled), Backend(MODEL, enrolled + world.people("x", BOTH))
    shouts = [world.say(name, 1) for name in "abcdef"]
    before, after = (
        np.mean([Scorer(b, profiles_of(enrolled)).score(s)[0][i] for i, s in enumerate(shouts)])
        for b in backends
    )
    assert after > before + 0.02


@given(st.floats(0, 1))
def test_the_blended_score_is_the_cosine_with_the_blended_profile(level):
    world = World(2)
    profiles = profiles_of(world.people("a", BOTH))
    probe, (calm, loud) = world.say("a", level), unit(profiles.embeddings["clean"])
    (score,), _ = Scorer(Backend(MODEL), profiles).score(probe)
    assert score == pytest.approx(
        probe.embedding @ unit((1 - level) * calm + level * loud), abs=1e-4
    )


def test_a_roster_gives_the_same_ratios_as_everyone():
    world = World(3)
    enrolled = world.people("abc") + world.people("def", BOTH)
    scorer, probe = Scorer(Backend(MODEL, enrolled), profiles_of(enrolled)), world.say("e", 0.7)
    assert scorer.score(probe, np.array([4, 0]))[1] == pytest.approx(
        scorer.score(probe)[1][[4, 0]], abs=1e-4
    )


@given(
    st.sampled_from(list(PRIORS.values())),
    st.sampled_from([0, 2, 500]),
    st.fixed_dictionaries({name: st.floats(0, 1) for name in ("gap", "shortness", "degraded")}),
)
def test_a_higher_score_always_gives_a_higher_ratio(prior, speakers, circumstances):
    scores = prior.spread * np.linspace(-5, 10, 200)
    assert (np.diff(prior.log_ratios(trials(scores, **circumstances), speakers, 1.0)) > 0).all()


@pytest.mark.parametrize("worse", [{"gap": 0.8}, {"shortness": 2.5}, {"degraded": 1}])
def test_a_low_score_counts_less_against_a_speaker_in_worse_circumstances(worse):
    easy, hard = (PRIORS["campplus"].log_ratios(trials([0.1], **c), 20, 1.0) for c in ({}, worse))
    assert easy < hard < 1


@given(st.floats(2, 1e6), st.floats(1e-4, 0.5))
def test_bounds_hold_and_keep_order_and_neutrality(highest, lowest):
    found = Bounds(highest, lowest).apply(np.array([-1e9, -2, 0, 2, 1e9]))
    assert found[[0, 2, 4]] == pytest.approx(np.log10([lowest, 1, highest]), abs=1e-3)
    assert (np.diff(found) > 0).all()


def test_the_decision_follows_bayes_rule():
    rule = Rule(prior=0.5)
    assert rule.posteriors(np.log10([30, 2])) == pytest.approx([15 / 17, 1 / 17])
    decided = [rule.decide(rule.posteriors(np.log10([ratio]))) for ratio in (9.1, 8.9, 0.12, 0.11)]
    assert decided == ["match", "inconclusive", "inconclusive", "no-match"]
    assert rule.decide(rule.posteriors(np.array([3.0, 3.0]))) == "inconclusive"
    assert rule.can_match(200, 2000, 0.01)
    assert not rule.can_match(300, 2000, 0.01)
    with pytest.raises(StentorError, match="prior"):
        Rule(prior=float("nan"))


def test_a_planted_miscalibration_is_undone():
    random, count = np.random.default_rng(0), 40_000
    questioned, target = random.integers(2_000, size=count), random.random(count) < 0.2
    true = random.normal(np.where(target, 2, -2), 2)  # a variance of twice the mean: calibrated
    known = np.where(target, questioned, (questioned + 1) % 2_000)
    found = SiteTrials(trials(true), (true - 1) / 0.7, None, known, questioned, np.zeros(2_000))
    correction = fit_correction(found)
    assert (correction.slopes[0], correction.offsets[0]) == pytest.approx((-0.3, 1), abs=0.06)
    assert correction.slopes[1:] == correction.offsets[1:] == (0, 0)


def calibrated(world, enrolled, count):
    site = world.people([f"site {i}" for i in range(count)], BOTH)
    held_out = hold_out(MODEL, enrolled, takes_of(site))
    return Backend(MODEL, enrolled, Site(site, fit_correction(held_out))), held_out


@pytest.mark.parametrize("seed", range(3))
def test_three_speakers_do_not_make_things_worse(seed):
    world = World(seed, noise=1.0)
    enrolled = world.people("abcdef")
    before = figures(world, Backend(MODEL, enrolled), enrolled, 1)
    assert figures(world, calibrated(world, enrolled, 3)[0], enrolled, 1).cllr < before.cllr + 0.01


def test_many_speakers_make_things_much_better_and_cross_validation_says_so():
    world = World(0, noise=2.5)  # a site far harder than the prior expects
    enrolled = world.people("abcdefgh")
    backend, held_out = calibrated(world, enrolled, 120)
    before, after = (figures(world, b, enrolled, 0) for b in (Backend(MODEL, enrolled), backend))
    assert after.cllr < 0.6 * before.cllr
    claimed = measure(backend.bounds.apply(cross_validated(held_out)), held_out.target)
    assert claimed.cllr == pytest.approx(after.cllr, abs=0.2)


def test_voiceprints_that_say_nothing_validate_at_chance():
    errors = []
    for seed in range(8):
        held_out = hold_out(MODEL, [], takes_of(World(seed, noise=1e4).people(range(6), [0] * 8)))
        errors.append(rank(held_out.uncorrected, held_out.target).eer())
    assert 0.47 < np.mean(errors) < 0.6


def test_same_speaker_trials_never_share_a_session():
    world = World(0)
    assert hold_out(MODEL, [], takes_of(world.people("abcd", session="monday"))) is None
    two_days = [
        [replace(item, session=str(i // 2)) for i, item in enumerate(own)]
        for own in world.people("abcd")
    ]
    assert hold_out(MODEL, [], takes_of(two_days)).target.sum() == 4 * 4


def test_no_correction_changes_nothing():
    assert Correction().apply(np.array([2.0]), trials([0.5])) == [2.0]
