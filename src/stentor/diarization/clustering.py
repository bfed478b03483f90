"""Agglomerative clustering of pieces into voices, by the calibrated likelihood ratio."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from stentor.backend.profiles import Profiles
from stentor.backend.scoring import Backend, Scorer
from stentor.backend.voiceprint import Voiceprint, pooled
from stentor.base.arrays import Floats, Ints
from stentor.diarization.pieces import Piece
from stentor.encoders.registry import Model

CARRIED_VOICES = 100  # from one block to the next: those heard last
EXEMPLARS = 12  # pieces that stand for a carried voice
FOLDS = 4  # a piece is scored against its own voice without its own fold
ROUNDS = 2  # of resegmentation
NOBODY = -1

# The chance that the talker is drawn anew: within unbroken speech, and after a pause.
CHANGE = (0.15, 0.6)
PAUSE_SECONDS = 0.3
TRACK_ODDS = 2  # that the segmenter is right to call two nearby pieces one speaker, or two
NEAR_SECONDS = 5.0  # so near, it heard them in one chunk


@dataclass(frozen=True, eq=False)
class _Voice:
    exemplars: Sequence[Voiceprint]
    voiceprint: Voiceprint


class Clustering:
    """Numbers the voices of one recording, a block of pieces at a time, in bounded memory.

    Clusters merge while the mean log odds between their pieces favour one speaker, or until
    there are as many as `speakers`. Each piece then goes to the voice that best fits it and its
    neighbours. Earlier voices take part through their exemplars.
    """

    def __init__(self, model: Model, speakers: int | None = None) -> None:
        self._backend, self._speakers = Backend(model), speakers
        self._backend.calibration = self._backend.calibration.in_one_sitting()
        self._voices: dict[int, _Voice] = {}  # the latest last
        self._numbers = count()

    def voiceprints(self) -> dict[int, Voiceprint]:
        return {number: voice.voiceprint for number, voice in self._voices.items()}

    def assign(self, pieces: Sequence[Piece]) -> tuple[Ints, Floats, dict[int, int]]:
        """Return each piece's voice or `NOBODY`, the posterior of that, and the earlier voices
        that were merged, each with the number that it now has. Some piece needs a voiceprint."""
        earlier = list(self._voices.items())[-max(CARRIED_VOICES, self._speakers or 0) :]
        heard = np.flatnonzero([piece.voiceprint is not None for piece in pieces])
        members = [piece.voiceprint for piece in pieces if piece.voiceprint]
        groups = list(range(len(members)))
        for place, (_, voice) in enumerate(earlier, len(members)):
            members += voice.exemplars
            groups += [place] * len(voice.exemplars)
        own, seconds = slice(len(heard)), np.array([each.seconds for each in members])
        ties = track_evidence(pieces)[:, heard]
        profiles = Profiles.of([each] for each in members)
        scorer = Scorer(self._backend, profiles, same_channel=True)
        ratios = np.array([scorer.score(each)[1] for each in members])
        ratios = (ratios + ratios.T) / 2
        ratios[own, own] += ties[heard]
        clusters = agglomerate(ratios, seconds, np.array(groups), self._speakers)
        for _ in range(ROUNDS):
            clusters = np.unique(clusters, return_inverse=True)[1]
            member = clusters[:, None] == np.arange(clusters.max() + 1)
            evidence = _apart(ties, member[own] * seconds[own, None])
            evidence[heard] += _against_voices(scorer, members, clusters)[own]
            posteriors = resegment(pieces, evidence, seconds @ member / seconds.sum())
            moved = np.append(posteriors[heard].argmax(axis=1), clusters[len(heard) :])
            if not self._speakers or len(set(moved.tolist())) == member.shape[1]:
                clusters = moved
        chosen = _choose(pieces, posteriors, heard, clusters)
        places = np.array(groups) - len(heard)
        numbers, merged = self._remember(members, clusters, places, earlier)
        if not self._speakers:  # somebody who only ever interrupts the one voice that there is
            numbers[NOBODY] = next(self._numbers)
        chances = posteriors[np.arange(len(pieces)), chosen] * (chosen != NOBODY)
        vouched = {
            (pieces[i].window, pieces[i].track)
            for i in heard.tolist()
            if pieces[i].track is not None
        }
        chances *= [bool(p.voiceprint) or (p.window, p.track) in vouched for p in pieces]
        return np.array([numbers.get(each, NOBODY) for each in chosen.tolist()]), chances, merged

    def _remember(
        self,
        members: Sequence[Voiceprint],
        clusters: Ints,
        places: Ints,
        earlier: Sequence[tuple[int, _Voice]],
    ) -> tuple[dict[int, int], dict[int, int]]:
        """Keep the clusters as voices, and number them. An exemplar has its voice's place in
        `earlier`, and a piece a negative place."""
        voices, numbers, merged = dict(earlier), {}, dict[int, int]()
        for cluster in np.unique(clusters).tolist():
            inside = clusters == cluster
            former = [earlier[i][0] for i in np.unique(places[inside & (places >= 0)]).tolist()]
            fresh = [members[i] for i in np.flatnonzero(inside & (places < 0)).tolist()]
            number = numbers[cluster] = min(former) if former else next(self._numbers)
            if fresh or len(former) > 1:
                merged |= {other: number for other in former if other != number}
                parts = [voices.pop(other) for other in former]
                whole = pooled([*fresh, *(part.voiceprint for part in parts)])
                own = [members[i] for i in np.flatnonzero(inside).tolist()]
                longest = sorted(own, key=lambda each: -each.seconds)[:EXEMPLARS]
                voices[number] = _Voice(longest, whole)
        self._voices = voices
        return numbers, merged


def agglomerate(ratios: Floats, seconds: Floats, groups: Ints, count: int | None = None) -> Ints:
    """Average-linkage clustering, weighted by seconds, down to log odds of zero or to `count`.

    Members start in their `groups`. Returns each one's cluster.
    """
    clusters = np.unique(groups, return_inverse=True)[1]
    weights = (clusters[:, None] == np.arange(clusters.max() + 1)) * seconds[:, None]
    totals = weights.sum(axis=0)
    links = (weights / totals).T @ ratios @ (weights / totals)
    np.fill_diagonal(links, -np.inf)
    for _ in range(len(totals) - (count or 1)):
        kept, gone = divmod(int(links.argmax()), len(totals))
        if links[kept, gone] <= 0 and not count:
            break
        clusters[clusters == gone] = kept
        joined = totals[kept] * links[kept] + totals[gone] * links[gone]
        totals[kept] += totals[gone]
        links[kept] = links[:, kept] = joined / totals[kept]
        links[gone] = links[:, gone] = -np.inf
    return clusters


def _against_voices(scorer: Scorer, members: Sequence[Voiceprint], clusters: Ints) -> Floats:
    """Each member's log10 ratio for each cluster, pooled without the member itself.

    One that is alone in its cluster is weighed as a stranger would be, at a ratio of 1.
    """

    def against(group: Ints, among: Ints | None = None) -> Floats:
        return scorer.score(pooled([members[i] for i in group.tolist()]), among)[1]

    found = np.zeros((len(members), clusters.max() + 1))
    for cluster in range(found.shape[1]):
        group = np.flatnonzero(clusters == cluster)
        found[:, cluster] = against(group)
        for fold in (group[start::FOLDS] for start in range(min(FOLDS, len(group)))):
            rest = np.setdiff1d(group, fold)
            found[fold, cluster] = against(rest, fold) if len(rest) else 0
    return found


def _apart(ties: Floats, weights: Floats) -> Floats:
    """Evidence against the voices that the segmenter heard as other people, near each piece."""
    return np.minimum(ties, 0) @ weights / ((ties != 0) @ weights + 1)


def _choose(pieces: Sequence[Piece], posteriors: Floats, heard: Ints, clusters: Ints) -> Ints:
    """Each piece's cluster. One that overlaps gets the likeliest that does not hold the floor."""
    alive = np.isin(np.arange(posteriors.shape[1]), clusters)
    chances = np.where(alive, posteriors, -1)
    chosen = chances.argmax(axis=1)
    chosen[heard] = clusters[: len(heard)]
    start, end, overlapping = np.array([(p.start, p.end, p.overlapping) for p in pieces]).T
    for i in np.flatnonzero(overlapping):
        chances[i, chosen[(start < end[i]) & (end > start[i]) & (overlapping == 0)]] = -1
        chosen[i] = chances[i].argmax() if chances[i].max() >= 0 else NOBODY
    return chosen


def track_evidence(pieces: Sequence[Piece]) -> Floats:
    """The segmenter's log10 odds that two pieces are one speaker's, shape (pieces, pieces)."""
    start, end, window, track = np.array(
        [(p.start, p.end, p.window, p.track) for p in pieces], float
    ).T
    gaps = np.maximum(start[:, None] - end, start - end[:, None])
    compared = (
        (gaps < NEAR_SECONDS) & (window[:, None] == window) & ~np.isnan(track[:, None] + track)
    )
    np.fill_diagonal(compared, False)
    return np.where(track[:, None] == track, 1, -1) * compared * np.log10(TRACK_ODDS)


def resegment(pieces: Sequence[Piece], log10_ratios: Floats, prior: Floats) -> Floats:
    """Each voice's posterior for each piece, by a hidden Markov model along each track.

    `log10_ratios` has shape (pieces, voices), and `prior` is each voice's share of the talk.
    """
    chains: dict[tuple[float, int | None], list[int]] = {}
    for index in sorted(range(len(pieces)), key=lambda i: pieces[i].start):
        chains.setdefault((pieces[index].window, pieces[index].track), []).append(index)
    posteriors = np.empty_like(log10_ratios)
    for chain in chains.values():
        starts, ends, pauses = np.array(
            [(pieces[i].start, pieces[i].end, pieces[i].pause) for i in chain]
        ).T
        pauses[1:] = np.maximum(pauses[1:], starts[1:] - ends[:-1])
        change = np.asarray(np.interp(pauses, [0, PAUSE_SECONDS], CHANGE))
        posteriors[chain] = smooth(10 ** log10_ratios[chain], prior, change)
    return posteriors


def smooth(ratios: Floats, prior: Floats, change: Floats) -> Floats:
    """Return each state's posterior at each piece, by the forward-backward algorithm.

    `ratios` (pieces, states) are likelihoods, `prior` (states,) is what a fresh draw follows, and
    `change` (pieces,) the chance of one.
    """
    posteriors = np.empty_like(ratios)
    belief = prior
    for step, likelihood in enumerate(ratios):
        belief = ((1 - change[step]) * belief + change[step] * prior) * likelihood
        posteriors[step] = belief = belief / belief.sum()
    future = np.ones_like(prior)
    for step in range(len(ratios) - 1, 0, -1):
        future = future * ratios[step]
        future = (1 - change[step]) * future + change[step] * (prior @ future)
        future /= future.max()
        posteriors[step - 1] *= future
    return posteriors / posteriors.sum(axis=1, keepdims=True)
