import numpy as np
import pytest

from planted import MODEL, World
from stentor.backend import shortlist
from stentor.backend.decision import Rule
from stentor.backend.profiles import profiles_of
from stentor.backend.scoring import Backend, Scorer
from stentor.recognition.gallery import Gallery


@pytest.fixture(scope="module")
def crowd():
    world = World(0)
    people = [*world.people(range(1_500), levels=[0]), *world.people("ab", levels=(0, 1))]
    people = [people[i] for i in np.random.default_rng(0).permutation(len(people))]
    scorer = Scorer(Backend(MODEL, people[:50]), profiles_of(people))
    return world, Gallery([own[0].speaker for own in people], scorer)


@pytest.mark.parametrize(("speaker", "level"), [(7, 0), ("a", 1), ("b", 0), ("stranger", 0)])
def test_it_gives_the_answer_of_weighing_everybody(crowd, monkeypatch, speaker, level):
    world, gallery = crowd
    probe = world.say(speaker, level)
    whole = gallery.judge("", probe, Rule(), 2)
    monkeypatch.setattr(shortlist, "MANY_SPEAKERS", 1_000)
    places, _ = shortlist.Shortlist(gallery.scorer).weigh(probe, 2)
    short = gallery.judge("", probe, Rule(), 2)
    assert len(places) < 400
    assert (short.decision, short.reason) == (whole.decision, whole.reason)
    for ours, exact in zip(short.candidates, whole.candidates, strict=True):
        assert ours.speaker == exact.speaker
        assert ours.log10_lr == pytest.approx(exact.log10_lr, abs=1e-3)
        assert ours.probability == pytest.approx(exact.probability, abs=0.01)
