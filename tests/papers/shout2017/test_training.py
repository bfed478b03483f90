import pytest

from stentor import Recording, StentorError
from stentor.papers.shout2017.training import find_pairs


def corpus(*names):
    """Each name is a speaker, a text, n or s, and perhaps a take."""
    efforts = {"n": "normal", "s": "shouted"}
    return [Recording(n, speaker=n[0], text=n[1], effort=efforts[n[2]]) for n in names]


def test_every_take_is_paired_within_its_speaker_and_text_in_either_direction():
    recordings = corpus("b1s", "a1n", "a1n2", "a1s", "a2n", "b1n", "b2s")
    pairs = find_pairs(recordings, "normal", "Shouted")
    assert [(a.name, b.name) for a, b in pairs] == [("a1n", "a1s"), ("a1n2", "a1s"), ("b1n", "b1s")]
    assert find_pairs(recordings, "shouted", "normal") == [pair[::-1] for pair in pairs]


@pytest.mark.parametrize(
    ("recordings", "target", "message"),
    [
        (corpus("a1n", "a2s", "b1s"), "shouted", "no speaker has the same text both"),
        (corpus("a1n", "a1s"), "loud", "effort is loud; there are: normal, shouted"),
        (corpus("a1n", "a1s"), "normal", "two different labels"),
        ([Recording("x", speaker="a", effort="normal")], "shouted", "a label for text"),
    ],
)
def test_a_corpus_without_pairs_is_told_what_is_missing(recordings, target, message):
    with pytest.raises(StentorError, match=message):
        find_pairs(recordings, "normal", target)
