from planted import MODEL, World
from stentor.diarization.voices import Voices


def test_a_person_keeps_their_label():
    world, voices = World(0), Voices(MODEL)
    labels = [voices.label(world.say(name)) for name in "abacbdca"]
    assert labels == [f"voice-{n}" for n in (1, 2, 1, 3, 2, 4, 3, 1)]


def test_people_known_to_differ_never_share_a_label():
    world, voices = World(1), Voices(MODEL)
    assert voices.labels([world.say("a"), world.say("b")]) == ["voice-1", "voice-2"]
    assert sorted(voices.labels([world.say("b"), world.say("b")])) == ["voice-2", "voice-3"]


def test_the_longest_silent_is_forgotten_and_no_label_is_used_again():
    world, voices = World(2), Voices(MODEL, capacity=2)
    labels = [voices.label(world.say(name)) for name in "abacab"]
    assert labels == [f"voice-{n}" for n in (1, 2, 1, 3, 1, 4)]
