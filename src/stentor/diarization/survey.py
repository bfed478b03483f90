"""A first ratio for every turn of an archive, in a few passes over large arrays.

It is the calibrated ratio of the turn's plain embedding, as if it shared the query's channel.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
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
from stentor.diarization.archive import FACTS, Entry

BATCH_TURNS = 16_384  # few enough for the processor's cache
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
        backend, profiles = scorer.backend, scorer.profiles
        # For each of the speaker's averages, the embedding to use on a turn in each condition.
        known = unit(
            np.array(
                [
                    profiles.named(max(turn, Condition(own)).key)[row]
                    for row, own in enumerate(profiles.condition)
                    for turn in Condition
                ]
            )
        )
        places, counts, seconds = [], [], 0.0
        ratios, samples = [np.empty(0, np.float32)], [np.empty(0, FACTS)]
        for batch in _batches(entries):
            places += [place for place, _ in batch]
            counts += [len(entry.facts) for _, entry in batch]
            seconds += sum(entry.seconds for _, entry in batch)
            facts = np.frombuffer(b"".join(entry.facts.data for _, entry in batch), FACTS)
            if not len(facts):
                continue
            similarity = backend.model.encoder.similarity
            scores = np.concatenate(
                [similarity(entry.vectors(), known) for _, entry in batch if len(entry.facts)]
            )
            by_row = scores.reshape(len(facts), -1, len(Condition))[
                np.arange(len(facts)), :, facts["condition"]
            ]
            found = [
                backend.log_ratios(_matches(scorer, row, facts, each))
                for row, each in enumerate(by_row.T)
            ]
            ratios.append(np.max(found, axis=0))
            samples.append(_sampled(facts))
        sample = _sampled(np.concatenate(samples))
        return cls(
            scorer,
            np.array(places, int),
            np.array(counts, int),
            seconds,
            np.concatenate(ratios),
            sample,
        )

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


def _matches(scorer: Scorer, row: int, facts: NDArray[np.void], scores: Floats) -> Matches:
    """The trials of some turns against one of the speaker's averages, without compensation."""
    profiles, quality, count = scorer.profiles, facts["quality"], len(facts)
    level, unknown = profiles.level[row].clip(*LEVEL_RANGE), np.full(count, np.nan, np.float32)
    return Matches(
        scores,
        cross_score=unknown,
        raw_cross_score=unknown,
        self_score=np.minimum(quality[:, 0], profiles.quality[row, 0]),
        known=np.broadcast_to(profiles.quality[row], quality.shape),
        questioned=quality,
        levels=np.column_stack([np.full(count, level), facts["level"]]),
        gap=effort_gap(facts["level"].clip(*LEVEL_RANGE), level, level),
        shortness=1 / facts["seconds"] + 1 / profiles.seconds[row],
        uncentred=np.ones(count, np.float32),
        whisper=facts["whisper"] | profiles.whisper[row],
        kind=np.zeros(count, int),
    )


def _batches(entries: Iterable[tuple[int, Entry]]) -> Iterator[list[tuple[int, Entry]]]:
    batch, turns = [], 0
    for place, entry in entries:
        batch.append((place, entry))
        if (turns := turns + len(entry.facts)) >= BATCH_TURNS:
            yield batch
            batch, turns = [], 0
    yield batch


def _sampled(facts: NDArray[np.void]) -> NDArray[np.void]:
    return facts[:: len(facts) // SAMPLED_TURNS + 1].copy()
