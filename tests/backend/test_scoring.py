import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from planted import MODEL, World
from stentor import StentorError
from stentor.backend.decision import Rule
from stentor.backend.profiles import profiles_of
from stentor.backend.scoring import Backend, Scorer, compensator
from stentor.backend.voiceprint import Condition
from stentor.base.arrays import unit

BOTH = (0, 0, 0, 1, 1, 1)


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


def test_a_whisper_is_a_mode_of_its_own():
    world = World(4)
    ((*voiced,),) = world.people("a")
    whispers = world.people("a", (0, 0), channel=2 * world.direction(), notes=("whisper",))[0]
    plain, both = (
        Scorer(Backend(MODEL), profiles_of([own])) for own in (voiced, voiced + whispers)
    )
    probe = world.say("a")
    assert both.score(probe)[1] == pytest.approx(plain.score(probe)[1])
    assert both.score(whispers[0].voiceprint)[0] > plain.score(whispers[0].voiceprint)[0] + 0.3
    for scorer in (plain, both):
        matches = scorer.match(world.say("stranger", notes=("whisper",)))
        ratios, doubting = scorer.backend.log10_ratios(matches), Rule(prior=0.01)
        assert ratios.min() > np.log10(1 / 9)
        assert doubting.decide(doubting.posteriors(ratios), matches.whisper) == "inconclusive"
