from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from planted import MODEL, World
from stentor.backend.calibration import Bounds, Calibration
from stentor.backend.profiles import profiles_of
from stentor.backend.scoring import Backend, Scorer
from stentor.backend.voiceprint import QualityMeasures
from stentor.encoders.cards import cards
from stentor.recognition.format1 import Unmeasured

CALIBRATIONS = [Calibration.of(replace(MODEL, card=c)) for c in cards().values() if c.calibration]
NEURAL = Calibration.of(MODEL)


def trials(scores, **changed):
    """Trials between clean recordings, with these scores and any field `changed`."""
    world = World(0)
    one = Scorer(Backend(MODEL), profiles_of(world.people("a"))).match(world.say("b"))
    many = one[np.zeros(len(scores), int)]
    columns = {name: getattr(many, name) * 0 + value for name, value in changed.items()}
    return replace(many, score=np.asarray(scores, np.float32), **columns)


qualities = st.tuples(st.floats(-0.2, 0.95), st.floats(0, 15), st.floats(0, 12))
circumstances = st.fixed_dictionaries(
    {
        "known": qualities,
        "questioned": qualities,
        "gap": st.floats(0, 2),
        "shortness": st.floats(0, 4),
    }
    | dict.fromkeys(("cross_score", "raw_cross_score", "self_score", "uncentred"), st.floats(0, 1))
)


@given(st.sampled_from(CALIBRATIONS), circumstances)
def test_a_higher_score_never_gives_a_lower_ratio(calibration, changed):
    ratios = calibration.log_ratios(trials(np.linspace(-1, 1, 200), **changed))
    assert np.isfinite(ratios).all()
    assert (np.diff(ratios) > -1e-5).all()


@given(circumstances)
def test_the_ratio_is_that_of_the_stated_densities(changed):
    matches = trials(np.linspace(0, 0.8, 9), **changed)
    impostor, separation, spread, decay = NEURAL.expect(NEURAL.terms(matches))
    scores = np.arctanh(matches.score)
    lost = np.exp(-decay * (separation / spread) ** 2)
    wider = np.hypot(spread, NEURAL.separation_doubt * separation)
    # The densities' ratio is least here, and is held at that below.
    scores = np.maximum(scores, impostor - separation * spread**2 / (wider**2 - spread**2))
    stranger = norm.logpdf(scores, impostor, spread)
    speaker = norm.logpdf(scores, impostor + separation, wider)
    expected = np.logaddexp(np.log(lost) + stranger, np.log1p(-lost) + speaker) - stranger
    np.testing.assert_allclose(
        NEURAL.log_ratios(matches).clip(max=25), expected.clip(max=25), atol=2e-3
    )


@pytest.mark.parametrize(
    "worse",
    [{"gap": 0.8}, {"shortness": 2.5}, {"questioned": (0.45, 4, 8)}, {"questioned": (0.7, 10, 0)}],
)
def test_a_low_score_counts_less_against_a_speaker_in_worse_circumstances(worse):
    easy, hard = (NEURAL.log_ratios(trials([0.1], **changed)) for changed in ({}, worse))
    assert easy < hard < 1


@pytest.mark.parametrize("enrolled", ["a", "abcdef"])
def test_a_planted_channel_that_nothing_else_shows_names_no_stranger(enrolled):
    """Every quality measure is that of clean speech, but for the copies' scores."""
    world = World(1)
    channel = 2.5 * world.direction()
    known = world.people("a", channel=channel) + world.people(enrolled[1:])
    scorer = Scorer(Backend(MODEL, known), profiles_of(known))
    scores, ratios = np.transpose(
        [scorer.score(world.say(i, channel=channel)) for i in range(100)]
    )[0]
    assert scores.mean() > 0.65  # as high as the speaker's own on a clean channel
    assert np.mean(ratios > np.log10(9)) <= 0.03


def test_a_side_that_was_never_measured_gets_weaker_ratios():
    scores = np.linspace(-0.1, 0.9, 21)
    for questioned in [(0.45, 10, 8), (0.7, 6, 0)]:
        unmeasured = trials(scores, questioned=questioned, known=QualityMeasures())
        found = Unmeasured(**vars(NEURAL)).log_ratios(unmeasured)
        for known in [(np.tanh(NEURAL.clean_self_score), 10, 8), questioned]:
            measured = NEURAL.log_ratios(
                trials(scores, questioned=questioned, known=known, self_score=known[0])
            )
            assert (np.abs(found) <= 0.76 * np.abs(measured) + 1e-3).all()


@given(st.floats(2, 1e6), st.floats(1e-4, 0.5))
def test_bounds_hold_and_keep_order_and_neutrality(highest, lowest):
    found = Bounds(lowest, highest).apply(np.array([-1e9, -2, 0, 2, 1e9]))
    assert found[[0, 2, 4]] == pytest.approx(np.log10([lowest, 1, highest]), abs=1e-3)
    assert (np.diff(found) > 0).all()
