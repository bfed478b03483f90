"""Table 1 on any corpus of pairs, with its identification rates beside the paper's."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Unpack, cast

import numpy as np

from stentor.audio.spectrum import RATE
from stentor.base.batch import map_ordered
from stentor.base.display import Columns, Result, Results, columns_of
from stentor.base.errors import CorpusError, OptionError, RecordingError
from stentor.base.options import Reading, keywords
from stentor.base.progress import note
from stentor.base.tables import column_name
from stentor.corpus.reader import CorpusInput, gather, read_corpus
from stentor.encoders.ivector import IVector
from stentor.encoders.protocol import Encoder
from stentor.encoders.registry import SHIPPED_MODEL, ModelLike, load_model
from stentor.papers.shout2017 import experiment
from stentor.papers.shout2017.experiment import BASELINE, UTTERANCES, Embedder, SpeakerResult
from stentor.papers.shout2017.mapping import MappingInput, Predictor, SpectralMapping, load_mapping
from stentor.papers.shout2017.psm import RELATIVE, check_nnls
from stentor.papers.shout2017.training import Pair, check_rate, find_pairs, map_pairs

# Male, female and all, for tests of normal or converted speech, and then for shouted ones.
PAPER: Mapping[str, tuple[tuple[float | None, ...], ...]] = {
    BASELINE: ((95.5, 96.2, 95.8), (62.1, 23.5, 42.8)),
    experiment.ORACLE: ((93.2, 93.2, 93.2), (88.6, 65.2, 76.9)),
    experiment.SD: ((97.7, 92.4, 95.1), (80.3, 66.7, 73.5)),
    experiment.GD: ((93.9, 96.2, 95.1), (46.2, 37.1, 41.7)),
    experiment.HELD_OUT: ((None,) * 3,) * 2,
    experiment.OTHER_CORPUS: ((None,) * 3,) * 2,
}


@dataclass(frozen=True)
class Rates:
    """Identification rates in percent, or None where there is no such test."""

    male: float | None
    female: float | None
    all: float | None


@dataclass(frozen=True)
class ShoutMappingRow(Result):
    """`condition` names the tests and then the enrolment, as in S–Ŝ.

    The `pooled` tests are the paper's, and in the `single` ones each utterance stands alone. The
    distances are from the tested utterances, converted by `mapping`, to their real shouts.
    """

    mapping: str
    condition: str
    pooled: Rates
    single: Rates
    paper: Rates
    pooled_tests: int
    single_tests: int
    frame_distance_db: float | None
    long_term_distance_db: float | None


@dataclass(frozen=True)
class ShoutMappingTable(Result):
    """`speakers` counts them by sex. `enrolled` is the fewest and the most utterances of one."""

    rows: list[ShoutMappingRow]
    speakers: dict[str, int]
    enrolled: tuple[int, int]
    rate: int

    def columns(self) -> Columns:
        return columns_of(self.rows)


@keywords
def reproduce_shout_mapping(
    corpus: CorpusInput,
    *,
    model: ModelLike | Sequence[ModelLike] | None = None,
    mapping: MappingInput = None,
    source: str = "normal",
    target: str = "shouted",
    column: str = "effort",
    rate: int | None = None,
    utterances: int = UTTERANCES,
    nnls: str = RELATIVE,
    seed: int = 0,
    executor: Executor | None = None,
    **reading: Unpack[Reading],
) -> ShoutMappingTable:
    """Run table 1 on a corpus whose recordings have a speaker, a sex, a text and an effort.

    Half of each speaker's texts are enrolled, up to `utterances`, and as many are tested.
    `mapping` was trained on another corpus. It and `model` default to those that ship.
    All audio is processed at `rate`, which is by default the model's own.

    For the experiment as written, `model` is two i-vector models, each trained on one sex, and
    `nnls` is ``plain``; see `train_mapping`.
    """
    if utterances < 1:
        raise OptionError("at least one utterance must be enrolled")
    check_nnls(nnls)
    pairs = find_pairs(
        gather(read_corpus(corpus), **reading), source, target, column=column_name(column)
    )
    pairs = list({(p[0].speaker, p[0].text): p for p in reversed(pairs)}.values())[::-1]
    planned = _by_sex_and_speaker(zip(pairs, pairs, strict=True), 2 * utterances)
    cross_corpus = _cross_corpus(
        mapping, source, target, {s for group in planned.values() for s in group}
    )
    encoders = _encoders(model, planned)
    rate = rate or min(
        e.settings.rate if isinstance(e, IVector) else RATE for e in encoders.values()
    )
    check_rate(rate)
    embedders = {sex: Embedder(encoder, rate, nnls) for sex, encoder in encoders.items()}
    predictors = cross_corpus and _predictors(cross_corpus, planned, rate)

    matched = (
        map_pairs(embedders[sex].utterance, list(chain.from_iterable(group.values())), executor)
        for sex, group in planned.items()
    )
    groups = _by_sex_and_speaker(chain.from_iterable(matched), 2 * utterances)
    outcomes = {}
    for sex, group in groups.items():
        others = [predictors[speaker] for speaker in group] if predictors else None
        mapper = partial(map_ordered, executor=executor)
        outcomes[sex] = list(
            experiment.run_rows(embedders[sex], list(group.values()), others, seed, mapper)
        )
    names = [name for name in PAPER if predictors or name != experiment.OTHER_CORPUS]
    rows = Results(_row(outcomes, name, shouted) for shouted in (False, True) for name in names)
    halves = [len(texts) // 2 for group in groups.values() for texts in group.values()]
    counts = {sex: len(group) for sex, group in groups.items()}
    return ShoutMappingTable(rows, counts, (min(halves), max(halves)), rate)


def _encoders(
    model: ModelLike | Sequence[ModelLike] | None, sexes: Iterable[str]
) -> dict[str, Encoder]:
    """Each sex's own model, or else the one that is for both."""
    several = isinstance(model, Sequence) and not isinstance(model, str)
    given: dict[str | None, Encoder] = {}
    for each in cast(Sequence[ModelLike], model if several else [model or SHIPPED_MODEL]):
        encoder = load_model(each).encoder
        sex = encoder.settings.sex if isinstance(encoder, IVector) else None
        if given.setdefault(sex, encoder) is not encoder:
            raise OptionError(
                f"two models are for {f'sex {sex}' if sex else 'both sexes'}; "
                "give one model, or one trained on each sex"
            )
    for sex in () if None in given else sorted(set(sexes) - given.keys()):
        raise CorpusError(
            t"the corpus has speakers of sex {sex}; give a {'model':option} for them too"
        )
    return {sex: given[sex if sex in given else None] for sex in sexes}


def _by_sex_and_speaker[T](
    items: Iterable[tuple[Pair, T]], most: int
) -> dict[str, dict[str, list[T]]]:
    """Keep the speakers who have two texts or more, and a rival of their own sex."""
    spoken: dict[str, list[T]] = defaultdict(list)
    sexes: dict[str, str | None] = {}
    for (recording, _), item in items:
        speaker = str(recording.speaker)
        spoken[speaker].append(item)
        sexes[speaker] = sexes.get(speaker) or recording.sex
    if sexes and not any(sexes.values()):
        raise CorpusError("the table compares speakers of one sex, and no pair has a sex")
    groups = {
        sex: {s: texts[:most] for s, texts in spoken.items() if sexes[s] == sex and len(texts) > 1}
        for sex in "mf"
    }
    groups = {sex: group for sex, group in groups.items() if len(group) > 1}
    if not groups:
        raise CorpusError("the table needs two speakers of one sex, each with pairs of two texts")
    if left := sorted(spoken.keys() - {s for group in groups.values() for s in group}):
        note(f"left out, for want of a sex, two texts or a rival of their sex: {', '.join(left)}")
    return groups


def _cross_corpus(
    given: MappingInput, source: str, target: str, speakers: set[str]
) -> SpectralMapping | None:
    mapping, problem = load_mapping(given), None
    if known := speakers.intersection(mapping.speakers):
        problem = f"was trained on a speaker of this corpus, {min(known)}"
    elif (mapping.source, mapping.target) != (source.lower(), target.lower()) and given is None:
        problem = f"maps {mapping.source} speech to {mapping.target}"
    if problem and given is None:
        note(
            t"no cross-corpus row: the default mapping {problem}; give one with {'mapping':option}"
        )
        return None
    if problem:
        note(f"the other corpus's mapping {problem}")
    return mapping


def _predictors(
    mapping: SpectralMapping, groups: Mapping[str, Iterable[str]], rate: int
) -> dict[str, Predictor]:
    try:
        chosen = {
            speaker: mapping.choose(rate, speaker=speaker, sex=sex)
            for sex, group in groups.items()
            for speaker in group
        }
    except RecordingError:
        raise CorpusError(
            f"the other corpus's mapping is per {mapping.per}, and does not cover these speakers"
        ) from None
    if any(predictor.rate != rate for predictor in chosen.values()):
        raise CorpusError(
            t"the other corpus's mapping was not trained at {rate} Hz; "
            t"choose a {'rate':option} that it has"
        )
    return chosen


def _row(
    outcomes: Mapping[str, Sequence[SpeakerResult]], mapping: str, shouted: bool
) -> ShoutMappingRow:
    male, female = (
        [o for o in outcomes.get(sex, ()) if (o.mapping, o.shouted) == (mapping, shouted)]
        for sex in "mf"
    )
    everyone = male + female
    groups = male, female, everyone
    enrolled = "N" if mapping == BASELINE else "Ŝ"
    return ShoutMappingRow(
        mapping,
        f"{'S' if shouted else enrolled}–{enrolled}",
        Rates(*(_mean([100 * hit for o in group for hit in o.pooled]) for group in groups)),
        Rates(*(_mean([100 * hit for o in group for hit in o.single]) for group in groups)),
        Rates(*PAPER[mapping][shouted]),
        sum(len(outcome.pooled) for outcome in everyone),
        sum(len(outcome.single) for outcome in everyone),
        _mean([distance for o in everyone for distance in o.frame_distances_db]),
        _mean([distance for o in everyone for distance in o.long_term_distances_db]),
    )


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values else None
