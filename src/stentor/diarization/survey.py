"""A first ratio for every turn of an archive, in a few passes over large arrays.

It is the calibrated ratio of the turn's plain embedding, as if it shared the query's channel.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import itemgetter
from statistics import NormalDist
from typing import Self

import numpy as np
from numpy.typing import NDArray

from stentor.backend.calibration import Expectation, Matches
from stentor.backend.scoring import LEVEL_RANGE, Scorer, effort_gap
from stentor.backend.voiceprint import Condition
from stentor.base.arrays import Floats, Ints, unit
from stentor.base.batch import map_ordered
from stentor.diarization.archive import FACTS, Entry

BATCH_TURNS, CACHED_TURNS = 16_384, 512  # the second fit the processor's cache as floats
SAMPLED_TURNS = 300  # stand for the quality of all
DEVIATIONS = np.linspace(-4, 8, 241)  # of a stranger's score from what is expected


@dataclass(frozen=True, eq=False)
class Survey:
    """Recordings by their `places`, each with its `counts` of turns, and every turn's log ratio.

    `sample` has the facts of some turns from all over the archive.
    """

    scorer: Scorer
    places: Ints
    counts: Ints
    seconds: float
    log_ratios: Floats
    sample: NDArray[np.void]

    @classmethod
    def of(cls, scorer: Scorer, entries: Iterable[tuple[int, Entry]]) -> Self:
        """`scorer` knows one speaker."""
        places, counts, seconds = [], [], []

        def batches() -> Iterator[list[Entry]]:
            batch, turns = [], 0
            for place, entry in entries:
                places.append(place)
                counts.append(len(entry.facts))
                seconds.append(entry.seconds)
                batch.append(entry)
                if (turns := turns + len(entry.facts)) >= BATCH_TURNS:
                    yield batch
                    batch, turns = [], 0
            if turns:
                yield batch

        ratios: list[Floats] = [np.empty(0, np.float32)]
        samples = [np.empty(0, FACTS)]
        for found, sample in map_ordered(partial(_first_ratios, scorer), batches()):
            ratios.append(found)
            samples.append(sample)
        sizes = np.array(places, int), np.array(counts, int), sum(seconds)
        return cls(scorer, *sizes, np.concatenate(ratios), _sampled(np.concatenate(samples)))

    def best(self, count: int) -> Iterator[tuple[int, list[int]]]:
        """Yield the best `count` turns, or all for 0: each recording's place, and its turns'."""
        chosen = np.arange(len(self.log_ratios))
        if 0 < count < len(chosen):
            chosen = np.sort(np.argpartition(-self.log_ratios, count)[:count])
        ends = np.cumsum(self.counts)
        owners = np.searchsorted(ends, chosen, "right")
        turns = chosen - (ends - self.counts)[owners]
        for owner, own in groupby(zip(owners.tolist(), turns.tolist(), strict=True), itemgetter(0)):
            yield int(self.places[owner]), [turn for _, turn in own]

    def false_hits(self, log10_ratios: Floats) -> Floats:
        """How many turns would reach each ratio if all were strangers' of the speaker's sex."""
        if not len(self.sample):
            return np.zeros(len(log10_ratios))
        backend, calibration = self.scorer.backend, self.scorer.backend.calibration
        trials = _matches(self.scorer, 0, self.sample, np.zeros(len(self.sample)))
        expected = Expectation(
            *(each[:, None] for each in calibration.expect(calibration.terms(trials)))
        )
        scores = expected.impostor + expected.spread * DEVIATIONS
        reached = backend.bounds.apply(calibration.log_ratios_of(scores, expected))
        deviations = np.array([np.interp(log10_ratios, each, DEVIATIONS) for each in reached])
        tail = [NormalDist().cdf(-deviation) for deviation in DEVIATIONS]
        return len(self.log_ratios) * np.interp(deviations, DEVIATIONS, tail).mean(axis=0)


def _first_ratios(scorer: Scorer, batch: Sequence[Entry]) -> tuple[Floats, NDArray[np.void]]:
    """Each turn's log ratio for the nearest of the speaker's averages, and a sample of facts."""
    profiles, similarity = scorer.profiles, scorer.backend.model.encoder.similarity
    facts = np.frombuffer(b"".join(entry.facts.tobytes() for entry in batch), FACTS)
    embeddings, found = np.concatenate([entry.embeddings for entry in batch]), []
    scales = facts["scale"][:, None]
    # For each of the speaker's averages, the embedding that meets a turn in each condition.
    known = [
        profiles.named(max(turn, Condition(own)).key)[row]
        for row, own in enumerate(profiles.condition)
        for turn in Condition
    ]
    rows = unit(np.array(known))
    parts = (slice(start, start + CACHED_TURNS) for start in range(0, len(facts), CACHED_TURNS))
    scores = np.concatenate([similarity(embeddings[part] * scales[part], rows) for part in parts])
    for row in range(len(profiles.condition)):
        matched = scores[np.arange(len(facts)), row * len(Condition) + facts["condition"]]
        found.append(scorer.backend.log_ratios(_matches(scorer, row, facts, matched)))
    return np.max(found, axis=0), _sampled(facts)


def _matches(scorer: Scorer, row: int, facts: NDArray[np.void], scores: Floats) -> Matches:
    """The trials of some turns against one of the speaker's averages, without compensation."""
    profiles, quality, count = scorer.profiles, facts["quality"], len(facts)
    level, unknown = profiles.level[row].clip(*LEVEL_RANGE), np.full(count, np.nan, np.float32)
    return Matches(
        scores,
        cross_score=unknown,
        raw_cross_score=unknown,
        self_score=np.full(count, profiles.quality[row, 0]),
        known=np.broadcast_to(profiles.quality[row], quality.shape),
        questioned=quality,
        usual=np.broadcast_to(np.float32(np.nan), quality.shape),
        levels=np.column_stack([np.full(count, level), facts["level"]]),
        gap=effort_gap(facts["level"].clip(*LEVEL_RANGE), level, level),
        shortness=1 / facts["seconds"] + 1 / profiles.seconds[row],
        uncentred=np.ones(count, np.float32),
        whisper=facts["whisper"] | profiles.whisper[row],
        kind=np.zeros(count, int),
    )


def _sampled(facts: NDArray[np.void]) -> NDArray[np.void]:
    return facts[:: len(facts) // SAMPLED_TURNS + 1].copy()
