from dataclasses import replace

import numpy as np
import pytest

from planted import MODEL, World
from stentor.backend.correction import Correction
from stentor.backend.profiles import profiles_of
from stentor.backend.scoring import Backend, Scorer, Site
from stentor.backend.site import empirical_bounds, fit_site, hold_out, takes_of
from stentor.stats.metrics import measure, rank

BOTH = (0, 0, 0, 1, 1, 1)


def figures(world, backend, enrolled, level):
    scorer, names = Scorer(backend, profiles_of(enrolled)), [own[0].speaker for own in enrolled]
    asked = [*names, *(f"stranger {i}" for i in range(len(names)))] * 10
    ratios = np.array([scorer.score(world.say(name, level))[1] for name in asked])
    return measure(ratios.ravel(), (np.array(asked)[:, None] == names).ravel())


def calibrated(world, enrolled, count, **how):
    site = world.people([f"site {i}" for i in range(count)], BOTH, **how)
    fitted = fit_site(MODEL, enrolled, site)
    return Backend(MODEL, enrolled, Site(site, fitted.corrections)), fitted


def test_a_planted_miscalibration_is_undone():
    random, count = np.random.default_rng(0), 40_000
    target = random.random(count) < 0.2
    true = random.normal(np.where(target, 2, -2), 2)  # a variance of twice the mean: calibrated
    correction = Correction.fit((true - 1) / 0.7, np.zeros(count), target, speakers=2_000)
    assert (correction.slopes[0], correction.offsets[0]) == pytest.approx((-0.3, 1), abs=0.06)
    assert correction.slopes[1] == correction.offsets[1] == 0


@pytest.mark.parametrize("seed", range(3))
def test_three_speakers_do_not_make_things_worse(seed):
    world = World(seed, noise=1.0)
    enrolled = world.people("abcdef")
    before = figures(world, Backend(MODEL, enrolled), enrolled, 1)
    assert figures(world, calibrated(world, enrolled, 3)[0], enrolled, 1).cllr < before.cllr + 0.01


def test_many_speakers_make_things_much_better_and_cross_validation_says_so():
    world = World(0, noise=2.5)  # a site far harder than the defaults expect
    enrolled = world.people("abcdefgh")
    backend, fitted = calibrated(world, enrolled, 120)
    before, after = (figures(world, b, enrolled, 0) for b in (Backend(MODEL, enrolled), backend))
    assert after.cllr < 0.7 * before.cllr
    claimed = measure(backend.bounds.apply(fitted.after), fitted.trials.target)
    assert claimed.cllr == pytest.approx(after.cllr, abs=0.2)


def test_a_site_changes_no_kind_of_trial_that_it_does_not_show():
    world = World(0)
    enrolled, vocoder = world.people("abcdef"), {"channel": 2 * world.direction(), "narrow": True}
    backend, fitted = calibrated(world, enrolled, 30, **vocoder)
    assert any(fitted.corrections.values())
    with_site, without = (
        Scorer(b, profiles_of(enrolled)) for b in (backend, Backend(MODEL, enrolled))
    )
    for probe in (world.say("a"), world.say("a", **vocoder)):
        np.testing.assert_array_equal(with_site.score(probe), without.score(probe))


def test_a_site_that_is_worse_on_held_out_speakers_is_not_applied(monkeypatch):
    monkeypatch.setattr(Correction, "fit", lambda *_: Correction(offsets=(8.0, 8.0)))
    world = World(0)
    _, fitted = calibrated(world, world.people("abcdef"), 12)
    assert fitted.corrections == {0: None}
    np.testing.assert_array_equal(fitted.after, fitted.before)


def test_bounds_count_pairs_of_speakers_and_not_their_trials():
    known, questioned = np.repeat(np.indices((10, 10)).reshape(2, -1), 50, axis=1)
    bounds = empirical_bounds(np.where(known == questioned, 20.0, -20.0), known, questioned)
    assert 35 < bounds.highest <= 46  # 45 pairs
    assert 1 / 11 <= bounds.lowest < 1 / 9


def test_voiceprints_that_say_nothing_validate_at_chance():
    errors = []
    for seed in range(8):
        held_out = hold_out(MODEL, [], takes_of(World(seed, noise=1e4).people(range(6), [0] * 8)))
        errors.append(rank(held_out.matches.score, held_out.target).eer())
    assert 0.47 < np.mean(errors) < 0.6


def test_same_speaker_trials_never_share_a_session():
    world = World(0)
    assert hold_out(MODEL, [], takes_of(world.people("abcd", session="monday"))) is None
    two_days = [
        [replace(item, session=str(i // 2)) for i, item in enumerate(own)]
        for own in world.people("abcd")
    ]
    assert hold_out(MODEL, [], takes_of(two_days)).target.sum() == 4 * 4
