"""Training the i-vector encoder.

The UBM and the total variability matrix are fitted to a sample of segments that fits in
memory. LDA, WCCN and PLDA are fitted to the i-vectors of the whole corpus.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from stentor.audio.augmentation import through_telephone
from stentor.audio.speech import Speech, load_speech
from stentor.base.arrays import Floats, unit
from stentor.base.batch import map_ordered
from stentor.base.errors import CorpusError
from stentor.base.progress import track
from stentor.corpus.each import map_usable
from stentor.corpus.recording import Recording
from stentor.encoders.ivector import IVector, IVectorSettings
from stentor.features.lp_mfcc import HOP_SECONDS
from stentor.stats.gmm import Gmm, Mapper, fit_gmm
from stentor.stats.plda import fit_lda, fit_plda, fit_wccn
from stentor.stats.total_variability import Centred, TotalVariability, centre, fit_total_variability

MIN_SPEAKERS = 3  # with two, LDA leaves one value, and length normalisation only its sign
MAX_SEGMENTS = 12_000  # held in memory: 1.5 GB of statistics at the paper's sizes
UBM_FRAMES_PER_COMPONENT = 2_000
BLOCK_SEGMENTS = 256  # one worker's task


@dataclass(frozen=True, eq=False)
class _Segment:
    recording: Recording
    frames: Floats


def fit_ivector(
    recordings: Sequence[Recording],
    settings: IVectorSettings,
    *,
    seed: int = 0,
    executor: Executor | None = None,
) -> IVector:
    """Train on recordings that name their speakers. The result's settings hold the sizes used.

    Raises `StentorError` if there are too few speakers, or too little speech, for the sizes.
    """
    recordings = of_sex(recordings, settings.sex)
    settings = replace(settings, per_sex=settings.per_sex and not settings.sex)
    _check_labels(recordings, settings)
    mapper = partial(map_ordered, executor=executor)
    read = map_usable(partial(_segments_of, settings), recordings, "Reading speech", executor)
    sample, usable, whole = _sample(read, seed)
    _check_labels(usable, settings)
    settings = _with_sizes(settings, sample, len({r.speaker for r in usable}))
    assert settings.rank

    ubm = _fit_ubm(sample, settings, seed, mapper)
    starts = range(0, len(sample), BLOCK_SEGMENTS)
    tasks = ([s.frames for s in sample[start : start + BLOCK_SEGMENTS]] for start in starts)
    blocks = list(track(mapper(partial(_centred, ubm), tasks), "Aligning speech", len(starts)))
    variability = fit_total_variability(
        blocks, settings.rank, iterations=settings.iterations, seed=seed, mapper=mapper
    )
    if whole:
        speakers = [segment.recording.speaker for segment in sample]
        ivectors = list(mapper(variability.ivectors, blocks))
    else:
        extract = partial(_ivectors_of, settings, ubm, variability)
        found = list(map_usable(extract, usable, "Extracting i-vectors", executor))
        speakers = [recording.speaker for recording, rows in found for _ in rows]
        ivectors = [rows for _, rows in found]
    return _with_back_end(settings, ubm, variability, np.concatenate(ivectors), speakers)


def of_sex(recordings: Sequence[Recording], sex: str | None) -> Sequence[Recording]:
    """The recordings that train a gender-dependent model; with no `sex`, all of them."""
    chosen = [r for r in recordings if sex in (None, r.sex)]
    if sex and not chosen:
        raise CorpusError(f"no recording has sex {sex}; the corpus needs a sex column")
    return chosen


def _check_labels(recordings: Sequence[Recording], settings: IVectorSettings) -> None:
    if not recordings:
        raise CorpusError("none of the recordings could be used")
    if unnamed := [r for r in recordings if r.speaker is None]:
        raise CorpusError(f"{unnamed[0].name} has no speaker, which LDA and PLDA need")
    speakers = len({r.speaker for r in recordings})
    if speakers < MIN_SPEAKERS:
        raise CorpusError(
            f"LDA needs at least {MIN_SPEAKERS} speakers, and there is usable speech of {speakers}"
        )
    if settings.lda_size and speakers <= settings.lda_size:
        raise CorpusError(
            f"LDA to {settings.lda_size} values needs at least {settings.lda_size + 1} speakers, "
            f"and there are {speakers}; add speakers, or ask for fewer values"
        )
    for sex in sorted({"f", "m"} - {r.sex for r in recordings}) if settings.per_sex else ():
        raise CorpusError(f"a UBM per sex needs both sexes, and no recording has sex {sex}")


def _segments_of(settings: IVectorSettings, recording: Recording) -> list[Floats]:
    speech = load_speech(recording)
    segments = _cut(settings, speech)
    if settings.telephone_copies:
        segments += _cut(settings, through_telephone(speech))[::2]
    return segments


def _cut(settings: IVectorSettings, speech: Speech) -> list[Floats]:
    frames = settings.features(speech)
    pieces = round(len(frames) * HOP_SECONDS / settings.segment_seconds)
    return [piece.copy() for piece in np.array_split(frames, min(max(pieces, 1), len(frames)))]


def _sample(
    read: Iterable[tuple[Recording, list[Floats]]], seed: int
) -> tuple[list[_Segment], list[Recording], bool]:
    """Return a uniform sample of segments, the usable recordings, and whether it has them all."""
    random = np.random.default_rng(seed)
    sample: list[_Segment] = []
    usable, seen = [], 0
    for recording, pieces in read:
        usable.append(recording)
        for frames in pieces:
            seen += 1
            if seen <= MAX_SEGMENTS:
                sample.append(_Segment(recording, frames))
            elif (slot := random.integers(seen)) < MAX_SEGMENTS:
                sample[slot] = _Segment(recording, frames)
    return sample, usable, seen == len(sample)


def _with_sizes(
    settings: IVectorSettings, sample: Sequence[_Segment], speakers: int
) -> IVectorSettings:
    if max(Counter(s.recording.speaker for s in sample).values()) < 2:
        raise CorpusError(
            "LDA must hear how a voice varies, and every speaker has one short recording; "
            "give two or more of each"
        )
    frames = sum(len(segment.frames) for segment in sample)
    components = settings.components or 2 ** round(np.log2(np.clip(frames / 5_000, 4, 256)))
    rank = settings.rank or max(
        int(np.clip(2 * len(sample) ** 0.5, 4, 200)), settings.lda_size or 0
    )
    if len(sample) < rank:
        raise CorpusError(
            f"i-vectors of {rank} values need at least as many segments of speech, and there are "
            f"{len(sample)}; give more speech, or ask for a lower rank"
        )
    lda_size = settings.lda_size or min(speakers - 1, max(2 * rank // 3, 2), rank)
    return replace(settings, components=components, rank=rank, lda_size=lda_size)


def _fit_ubm(
    sample: Sequence[_Segment], settings: IVectorSettings, seed: int, mapper: Mapper
) -> Gmm:
    """One mixture for everybody, or one for each sex, pooled: a test does not come with its sex."""
    assert settings.components
    groups = [sample]
    if settings.per_sex and settings.components > 1:
        groups = [[s for s in sample if s.recording.sex == sex] for sex in "fm"]
    parts = []
    for index, group in enumerate(groups):
        components = (settings.components + index) // len(groups)
        total = sum(len(segment.frames) for segment in group)
        step = max(total // (UBM_FRAMES_PER_COMPONENT * components), 1)
        frames = np.concatenate([s.frames[::step] for s in group] or [np.empty(0)])
        parts.append(fit_gmm(frames, components, iterations=10, seed=seed, mapper=mapper))
    return Gmm(
        np.concatenate([part.weights for part in parts]) / len(parts),
        np.concatenate([part.means for part in parts]),
        np.concatenate([part.variances for part in parts]),
    )


def _centred(ubm: Gmm, segments: Sequence[Floats]) -> Centred:
    return centre(ubm, [ubm.statistics(frames) for frames in segments])


def _ivectors_of(
    settings: IVectorSettings, ubm: Gmm, variability: TotalVariability, recording: Recording
) -> Floats:
    return variability.ivectors(_centred(ubm, _segments_of(settings, recording)))


def _with_back_end(
    settings: IVectorSettings,
    ubm: Gmm,
    variability: TotalVariability,
    ivectors: Floats,
    speakers: Sequence[str | None],
) -> IVector:
    assert settings.lda_size
    _, classes = np.unique(np.array(speakers), return_inverse=True)
    lda = fit_lda(ivectors, classes, settings.lda_size)
    projected = ivectors @ lda
    mean = projected.mean(axis=0)
    voiceprints = unit(projected - mean)
    wccn = fit_wccn(voiceprints, classes)
    return IVector(
        settings, ubm, variability, lda, mean, wccn, fit_plda(voiceprints @ wccn, classes)
    )
