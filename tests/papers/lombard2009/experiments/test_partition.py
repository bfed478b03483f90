import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from stentor import Recording
from stentor.papers.lombard2009.experiments.partition import CLEAN, Clip, halves, without_repeats


def clip_of(frames, speaker="a", condition="normal", text=None):
    return Clip(Recording("x", speaker, text=text), condition, {CLEAN: frames}, {"mfcc": frames})


@given(st.lists(st.tuples(st.integers(2, 50), st.sampled_from([None, *"abc"])), min_size=1))
def test_every_frame_is_in_one_half(recordings):
    ends = np.cumsum([0, *(length for length, _ in recordings)])
    clips = [
        clip_of(np.arange(start, start + length)[:, None], text=text)
        for start, (length, text) in zip(ends, recordings, strict=False)
    ]
    sides = [np.concatenate([c.encoder[CLEAN] for c in h["normal", "a"]]) for h in halves(clips)]
    assert all(map(len, sides))
    assert sorted(np.concatenate(sides).ravel()) == list(range(ends[-1]))


def test_a_sentence_is_on_one_side_in_every_condition():
    ways = [("normal", "abcd"), ("loud", "dcab")]
    clips = [clip_of(np.zeros((9, 1)), "a", c, text) for c, texts in ways for text in texts]
    first, second = ({c.recording.text for g in h.values() for c in g} for h in halves(clips))
    assert not first & second


def test_a_file_listed_twice_counts_once(tmp_path):
    (tmp_path / "b").mkdir()
    twice = [Recording(tmp_path / "a.wav"), Recording(tmp_path / "b" / ".." / "a.wav")]
    assert without_repeats(twice) == twice[:1]
