"""Section 3.3: closed-set identification within one sex, with circular rotation.

Each row of table 1 converts the normal speech in its own way before it is enrolled.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from stentor.audio.speech import Speech
from stentor.base.arrays import Floats, unit
from stentor.base.progress import track
from stentor.encoders.ivector import IVector
from stentor.encoders.protocol import Encoder
from stentor.papers.shout2017.conversion import apply_filters, map_samples, samples_at, with_samples
from stentor.papers.shout2017.dtw import Matched, match
from stentor.papers.shout2017.mapping import COMPONENTS, Predictor, fit_predictor
from stentor.papers.shout2017.psm import FLOOR, Bands, analyse
from stentor.stats.gmm import Mapper, Statistics

ROTATIONS = 12
UTTERANCES = 12  # enrolled, and as many tested

BASELINE, ORACLE, SD, GD = "baseline", "oracle", "SD", "GD"
HELD_OUT, OTHER_CORPUS = "GD, speaker held out", "other corpus"
FRAMES_PER_COMPONENT = 100  # about three for each dimension of a full covariance

Speaker = Sequence["Utterance"]


@dataclass(frozen=True, eq=False)
class Rendition:
    """One utterance, as spoken or converted, with its `band_shares`.

    `summary` is an i-vector encoder's Baum-Welch statistics, or another encoder's embedding.
    `distances` are to the real shout, by frame.
    """

    summary: Statistics | Floats
    shares: Floats
    distances: Floats


@dataclass(frozen=True, eq=False)
class Utterance:
    """One speaker's text: normal, shouted, and converted by the oracle.

    `speech` is the normal recording, and `samples` is that at the experiment's rate.
    """

    speech: Speech
    samples: Floats
    matched: Matched
    examples: tuple[Floats, Floats]
    normal: Rendition
    shouted: Rendition
    oracle: Rendition


@dataclass(frozen=True, eq=False)
class Embedder:
    """Embeds all audio at `rate`, so that the rows differ only in their conversion."""

    encoder: Encoder
    rate: int
    nnls: str

    def utterance(self, normal: Speech, shouted: Speech) -> Utterance:
        samples, shout = samples_at(normal, self.rate), samples_at(shouted, self.rate)
        matched = match(samples, shout, self.rate, self.nnls)
        oracle = apply_filters(samples, self.rate, matched.frames, matched.filters)
        return Utterance(
            normal,
            samples,
            matched,
            matched.examples(),
            self._summarise(normal, samples, matched),
            self._summarise(shouted, shout, None),
            self._summarise(normal, oracle, matched),
        )

    def converted(self, utterance: Utterance, predictor: Predictor) -> Rendition:
        samples = map_samples(utterance.samples, predictor)
        return self._summarise(utterance.speech, samples, utterance.matched)

    def partitions(
        self, renditions: Sequence[Rendition], groups: Sequence[Sequence[int]]
    ) -> list[Partition]:
        """Embed each rendition alone, and each group of them pooled, all in one batch.

        Pooling sums i-vector statistics, as in the paper, and averages other embeddings.
        """
        summaries: list[Any] = [rendition.summary for rendition in renditions]
        summaries += [reduce(add, (summaries[index] for index in group)) for group in groups]
        if isinstance(self.encoder, IVector):
            embeddings = self.encoder.embed_statistics(summaries)
        else:
            embeddings = unit(np.array(summaries))
        return [
            Partition(
                pooled,
                embeddings[list(group)],
                np.concatenate([renditions[index].distances for index in group]),
                long_term_spectrum(renditions[index].shares for index in group),
            )
            for group, pooled in zip(groups, embeddings[len(renditions) :], strict=True)
        ]

    def _summarise(self, original: Speech, samples: Floats, matched: Matched | None) -> Rendition:
        speech, bands = with_samples(original, samples, self.rate), analyse(samples, self.rate)
        distances = frame_distance_db(bands, matched) if matched else np.empty(0)
        if not isinstance(self.encoder, IVector):
            (embedding,) = self.encoder.embed([self.encoder.features(speech)])
            return Rendition(embedding, band_shares(bands), distances)
        statistics = self.encoder.statistics(speech)
        compact = replace(
            statistics, sums=statistics.sums.astype(np.float32), squares=np.zeros((), np.float32)
        )
        return Rendition(compact, band_shares(bands), distances)


@dataclass(frozen=True)
class Split:
    """Which of a speaker's utterances are enrolled, and which are tested."""

    enrolled: tuple[int, ...]
    tested: tuple[int, ...]


def splits(count: int) -> list[Split]:
    """Halve `count` utterances, and turn the halves round by one utterance at a time."""
    half = count // 2
    turns = ([(turn + step) % count for step in range(count)] for turn in range(count))
    return [Split(tuple(order[:half]), tuple(order[half : 2 * half])) for order in turns][
        :ROTATIONS
    ]


@dataclass(frozen=True, eq=False)
class Partition:
    """One rotation's enrolment or test utterances: `pooled` (size,) and `single` (N, size).

    `distances` are those of their frames to the real shouts, and `spectrum` is their long-term one.
    """

    pooled: Floats
    single: Floats
    distances: Floats
    spectrum: Floats

    def long_term_distance_db(self, other: Partition) -> float:
        return float(distance_db(self.spectrum, other.spectrum))


def identify(
    embedder: Embedder,
    speaker: int,
    tests: Sequence[Partition],
    enrolled: Sequence[Sequence[Partition]],
) -> tuple[list[bool], list[bool]]:
    """Say which of one speaker's pooled tests, and which single ones, find that `speaker`.

    `tests` has a partition for each rotation, and `enrolled` has such a list for every speaker.
    One with fewer rotations starts theirs again. A tie is a miss.
    """
    pooled, single = [], []
    for turn, test in enumerate(tests):
        profiles = np.array([sides[turn % len(sides)].pooled for sides in enrolled])
        scores = embedder.encoder.similarity(np.vstack([test.pooled, test.single]), profiles)
        hits = scores[:, speaker] > np.delete(scores, speaker, axis=1).max(axis=1)
        pooled.append(bool(hits[0]))
        single += hits[1:].tolist()
    return pooled, single


@dataclass(frozen=True, eq=False)
class Rotations:
    """One speaker's normal speech, converted in one way, and partitioned for each rotation."""

    enrolled: list[Partition]
    tested: list[Partition]


@dataclass(frozen=True, eq=False)
class SpeakerResult:
    """One speaker's tests in one row. The hits are `identify`'s, and distances are by rotation."""

    mapping: str
    shouted: bool
    pooled: list[bool]
    single: list[bool]
    frame_distances_db: list[float]
    long_term_distances_db: list[float]


def run_rows(
    embedder: Embedder,
    speakers: Sequence[Speaker],
    cross_corpus: Sequence[Predictor] | None,
    seed: int,
    mapper: Mapper,
) -> Iterator[SpeakerResult]:
    """Run every row on speakers of one sex. `cross_corpus` has a predictor for each."""
    shouts = [_rotations(embedder, [u.shouted for u in speaker]).tested for speaker in speakers]

    def outcomes(mapping: str, versions: Sequence[Rotations], who: int) -> Iterator[SpeakerResult]:
        enrolled, own = [version.enrolled for version in versions], versions[who].tested
        frames = [float(side.distances.mean()) for side in own if len(side.distances)]
        long_term = list(map(Partition.long_term_distance_db, own, shouts[who], strict=False))
        for shouted, tests in ((False, own), (True, shouts[who])):
            hits = identify(embedder, who, tests, enrolled)
            yield SpeakerResult(mapping, shouted, *hits, frames, long_term)

    def each(
        label: str, function: Callable[..., Rotations], *columns: Sequence[object]
    ) -> list[Rotations]:
        tasks = mapper(partial(_call, function), zip(*columns, strict=True))
        return list(track(tasks, f"Converting ({label})", len(speakers)))

    def converted(label: str, predictors: Sequence[Predictor]) -> list[Rotations]:
        return each(label, partial(_converted, embedder), speakers, predictors)

    def fit(group: Sequence[Speaker]) -> Predictor:
        return _fit([utterance for speaker in group for utterance in speaker], embedder.rate, seed)

    rows = {
        BASELINE: [_rotations(embedder, [u.normal for u in speaker]) for speaker in speakers],
        ORACLE: [_rotations(embedder, [u.oracle for u in speaker]) for speaker in speakers],
        SD: each(SD, partial(_speaker_dependent, embedder, seed), speakers),
        GD: converted(GD, [fit(speakers)] * len(speakers)),
    }
    if cross_corpus:
        rows[OTHER_CORPUS] = converted(OTHER_CORPUS, cross_corpus)
    for who in track(range(len(speakers)), "Holding out each speaker", len(speakers)):
        # Everybody's enrolment is converted anew, so that none holds the tested speaker's shouts.
        held_out_mapping = fit([speaker for index, speaker in enumerate(speakers) if index != who])
        held_out = converted(HELD_OUT, [held_out_mapping] * len(speakers))
        for mapping, versions in (rows | {HELD_OUT: held_out}).items():
            yield from outcomes(mapping, versions, who)


def _call(function: Callable[..., Rotations], arguments: Sequence[object]) -> Rotations:
    return function(*arguments)


def _fit(utterances: Sequence[Utterance], rate: int, seed: int) -> Predictor:
    """The paper's six components, or fewer where there is too little speech to fill them."""
    examples = [utterance.examples for utterance in utterances]
    frames = sum(len(inputs) for inputs, _ in examples)
    components = min(max(frames // FRAMES_PER_COMPONENT, 1), COMPONENTS)
    return fit_predictor(examples, rate, components=components, seed=seed)


def _rotations(embedder: Embedder, renditions: Sequence[Rendition]) -> Rotations:
    groups = [group for turn in splits(len(renditions)) for group in (turn.enrolled, turn.tested)]
    partitions = embedder.partitions(renditions, groups)
    return Rotations(partitions[::2], partitions[1::2])


def _converted(embedder: Embedder, speaker: Speaker, predictor: Predictor) -> Rotations:
    return _rotations(embedder, [embedder.converted(utterance, predictor) for utterance in speaker])


def _speaker_dependent(embedder: Embedder, seed: int, speaker: Speaker) -> Rotations:
    """Each rotation has its own mapping, which knows only the enrolled utterances' shouts."""
    partitions = []
    for turn in splits(len(speaker)):
        predictor = _fit([speaker[index] for index in turn.enrolled], embedder.rate, seed)
        renditions = [embedder.converted(utterance, predictor) for utterance in speaker]
        partitions += embedder.partitions(renditions, [turn.enrolled, turn.tested])
    return Rotations(partitions[::2], partitions[1::2])


def distance_db(first: Floats, second: Floats) -> Floats:
    """The RMS difference of natural-log band energies (…, 20), less its mean, in decibels."""
    return 10 / np.log(10) * (first - second).std(axis=-1)


def frame_distance_db(bands: Bands, matched: Matched) -> Floats:
    """The distance of each paired frame of the source, or of a conversion of it, to the target."""
    frames = matched.frames[matched.paired]
    return distance_db(bands.logarithms[frames], matched.wanted[matched.paired])


def band_shares(bands: Bands) -> Floats:
    """How the energy of a whole recording is shared among the bands, shape (20,)."""
    total = bands.energies.sum(axis=0)
    return total / total.sum()


def long_term_spectrum(shares: Iterable[Floats]) -> Floats:
    """The natural log of the mean of some recordings' `band_shares`."""
    return np.log(np.mean(list(shares), axis=0) + FLOOR)
