import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage

from planted import MODEL, World
from stentor.diarization import clustering
from stentor.diarization.clustering import Clustering, agglomerate
from stentor.diarization.pieces import Piece


def partition(labels):
    labels = list(labels)
    return [labels.index(label) for label in labels]


def pieces(world, names):
    """Three seconds each, a second apart."""
    return [Piece(4 * i, 4 * i + 3, pause=1, voiceprint=world.say(n)) for i, n in enumerate(names)]


@pytest.mark.parametrize("count", [None, 1, 3, 7])
@pytest.mark.parametrize("seed", range(3))
def test_agglomeration_is_scipys_average_linkage(seed, count):
    ratios = np.random.default_rng(seed).normal(-0.3, 1, (20, 20))
    ratios += ratios.T
    tree = linkage(100 - ratios[np.triu_indices(20, 1)], "average")
    expected = fcluster(tree, count, "maxclust") if count else fcluster(tree, 100, "distance")
    assert partition(agglomerate(ratios, np.ones(20), np.arange(20), count)) == partition(expected)


def test_planted_voices_keep_their_numbers_from_block_to_block():
    world, voices, blocks = World(0), Clustering(MODEL), ("abab", "ccad", "dbca")
    found = [voices.assign(pieces(world, names))[0] for names in blocks]
    assert partition(np.concatenate(found)) == partition("".join(blocks))


def test_only_so_many_voices_are_carried(monkeypatch):
    monkeypatch.setattr(clustering, "CARRIED_VOICES", 2)
    world, voices = World(1), Clustering(MODEL)
    for names in ("aa", "bb", "cc", "dd", "ee"):
        voices.assign(pieces(world, names))
    assert len(voices.voiceprints()) == 3  # with the latest block's own


def test_a_fixed_count_holds_where_the_second_speaker_comes_late():
    world, voices = World(2), Clustering(MODEL, speakers=2)
    first, _, _ = voices.assign(pieces(world, "aaaa"))
    second, _, merged = voices.assign(pieces(world, "abba"))
    found = [merged.get(number, number) for number in (*first, *second)]
    assert partition(found) == partition("aaaaabba")


def test_an_overlap_goes_by_its_track_and_never_to_who_holds_the_floor():
    world = World(3)
    heard = [Piece(3 * i, 3 * i + 3, 0, i, 0, world.say(n)) for i, n in enumerate("abc")]
    overlaps = [Piece(2, 3, 0, 1, overlapping=True), Piece(4, 5, 0, 1, overlapping=True)]
    voices, _, _ = Clustering(MODEL).assign(heard + overlaps)
    assert voices[3] == voices[1] != voices[4]
