"""Training a mapping on parallel speech: one speaker's text, spoken in two ways."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np

from stentor.audio.speech import Speech, load_speech
from stentor.base import progress
from stentor.base.arrays import Floats
from stentor.base.batch import map_ordered
from stentor.base.display import Result
from stentor.base.errors import CorpusError, OptionError, RecordingError, Refusal, StentorError
from stentor.base.files import PathLike, check_output
from stentor.base.options import Reading, keywords_and
from stentor.base.tables import column_name
from stentor.corpus.reader import CorpusInput, corpus_files, gather, read_corpus
from stentor.corpus.recording import Recording
from stentor.papers.shout2017.conversion import samples_at
from stentor.papers.shout2017.dtw import match
from stentor.papers.shout2017.mapping import (
    COMPONENTS,
    EVERYONE,
    GROUPINGS,
    Predictor,
    SpectralMapping,
    fit_predictor,
    group_of,
)
from stentor.papers.shout2017.psm import RELATIVE, check_nnls
from stentor.papers.shout2017.warping import WARPS

Pair = tuple[Recording, Recording]

Examples = dict[int, tuple[Floats, Floats]]  # z and y, by sample rate

MAX_PAIRS = 3_000  # for one group: hours of speech, and far more than six components can use


def find_pairs(
    recordings: Sequence[Recording], source: str, target: str, *, column: str = "effort"
) -> list[Pair]:
    """Pair recordings labelled `source` with those labelled `target`, by speaker and text.

    Where there are several takes, each is used, and the side with fewer repeats its own. Pairs
    are sorted by speaker and text. Raises `StentorError` with what is missing if there are none.
    """
    if source.casefold() == target.casefold():
        raise OptionError(f"a mapping needs two different labels, and both are {source}")
    for needed in (column, "speaker", "text"):
        if not any(recording.label(needed) for recording in recordings):
            raise CorpusError(
                f"no recording has a label for {needed}; pairing needs a list with the columns "
                f"path, speaker, text and {column}"
            )
    sources, targets = (_takes(recordings, column, label) for label in (source, target))
    pairs = [
        (sources[key][take % len(sources[key])], targets[key][take % len(targets[key])])
        for key in sorted(sources.keys() & targets.keys())
        for take in range(max(len(sources[key]), len(targets[key])))
    ]
    if not pairs:
        raise CorpusError(
            f"there are no pairs: no speaker has the same text both {source} and {target}"
        )
    return pairs


def _takes(
    recordings: Sequence[Recording], column: str, label: str
) -> dict[tuple[str, str], list[Recording]]:
    labelled = [r for r in recordings if (r.label(column) or "").casefold() == label.casefold()]
    if not labelled:
        present = sorted({found for r in recordings if (found := r.label(column))})
        raise CorpusError(
            f"there are no pairs: no recording's {column} is {label}; "
            f"there are: {', '.join(present[:20])}"
        )
    takes = defaultdict(list)
    for recording in labelled:
        if recording.speaker and recording.text:
            takes[recording.speaker, recording.text].append(recording)
    return takes


@dataclass(frozen=True)
class MappingGroup:
    """What one of a mapping's predictors was trained on."""

    group: str
    rate: int
    speakers: int
    pairs: int
    frames: int


@dataclass(frozen=True, eq=False)
class TrainedMapping(Result):
    mapping: SpectralMapping
    groups: list[MappingGroup]


@keywords_and(rates="rate")
def train_mapping(
    corpus: CorpusInput,
    output: PathLike | None = None,
    *,
    source: str = "normal",
    target: str = "shouted",
    column: str = "effort",
    per: str = EVERYONE,
    rate: int | Sequence[int] = (),
    components: int = COMPONENTS,
    nnls: str = RELATIVE,
    seed: int = 0,
    executor: Executor | None = None,
    **reading: Unpack[Reading],
) -> TrainedMapping:
    """Learn to map speech labelled `source` in `column` to `target`, and save it to `output`.

    `per` is ``everyone``, ``sex`` or ``speaker``. `rate` is 8000, 16000 or both. The default
    is both, or 8000 alone where some of the recordings have a rate below 16000. `nnls` is the
    error of equation 4: ``relative`` to each band's energy, or ``plain`` as in the paper.
    """
    if per not in GROUPINGS:
        raise OptionError(f"a mapping is per {', '.join(GROUPINGS)}; not {per}")
    if components < 1:
        raise OptionError("a mixture needs at least one component")
    check_nnls(nnls)
    rates = [rate] if isinstance(rate, int) else rate
    for each in rates:
        check_rate(each)
    recordings = gather(read_corpus(corpus), **reading)
    if output is not None:
        check_output(output, corpus_files(corpus, recordings))
    pairs = _chosen(find_pairs(recordings, source, target, column=column_name(column)), per, seed)
    grouped = defaultdict(list)
    for (recording, _), examples in map_pairs(partial(_examples, rates, nnls), pairs, executor):
        grouped[str(group_of(recording, per))].append((str(recording.speaker), examples))

    predictors: dict[str, list[Predictor]] = defaultdict(list)
    groups, problems = [], {}
    for name, members in progress.track(sorted(grouped.items()), "Fitting mappings", len(grouped)):
        for rate in sorted(set.intersection(*(set(examples) for _, examples in members))):
            at_rate = [examples[rate] for _, examples in members]
            try:
                predictor = fit_predictor(at_rate, rate, components=components, seed=seed)
            except StentorError as error:
                problems[name] = t"no mapping for {name}: {error}"
                continue
            predictors[name].append(predictor)
            frames, speakers = sum(len(z) for z, _ in at_rate), len({s for s, _ in members})
            groups.append(MappingGroup(name, rate, speakers, len(members), frames))
    if not predictors:
        raise CorpusError(next(iter(problems.values()), "none of the pairs could be used"))
    for problem in problems.values():
        progress.note(problem)
    heard = sorted({speaker for name in predictors for speaker, _ in grouped[name]})
    mapping = SpectralMapping(source, target, per, tuple(heard), dict(predictors))
    if output is not None:
        mapping.to_file().save(output)
    return TrainedMapping(mapping, groups)


def check_rate(rate: int) -> None:
    if rate not in WARPS:
        raise OptionError(f"a mapping works at {' or '.join(map(str, WARPS))} Hz, not {rate}")


def map_pairs[R](
    function: Callable[[Speech, Speech], R], pairs: Sequence[Pair], executor: Executor | None
) -> Iterator[tuple[Pair, R]]:
    """As `map_usable`, for a function of both sides' speech. A bad recording loses its pairs."""
    results = map_ordered(partial(_attempt, function, str(Path.cwd())), pairs, executor)
    refused = set()
    for pair, result in zip(
        pairs, progress.track(results, "Matching pairs", len(pairs)), strict=True
    ):
        if not isinstance(result, Refusal):
            yield pair, result
        elif result not in refused:
            refused.add(result)
            result.report()


def _attempt[R](function: Callable[[Speech, Speech], R], here: str, pair: Pair) -> R | Refusal:
    """`here` is the caller's working folder, which a worker may not share."""
    loaded = []
    for recording in pair:
        try:
            loaded.append(load_speech(replace(recording, folder=recording.folder or here)))
        except RecordingError as error:
            return Refusal(recording.name, error.message)
    try:
        return function(*loaded)
    except RecordingError as error:
        return Refusal(" with ".join(recording.name for recording in pair), error.message)


def _chosen(pairs: Sequence[Pair], per: str, seed: int) -> list[Pair]:
    """The pairs that belong to a group, and at most `MAX_PAIRS` of each."""
    groups = defaultdict(list)
    for pair in pairs:
        groups[group_of(pair[0], per)].append(pair)
    if unknown := groups.pop(None, None):
        if not groups:
            raise CorpusError(f"a mapping per {per} needs a {per} column, and no pair has one")
        progress.note(
            f"{len(unknown)} pairs with no {per} are left out, such as {unknown[0][0].name}"
        )
    random = np.random.default_rng(seed)
    return [
        group[index]
        for group in groups.values()
        for index in np.sort(random.permutation(len(group))[:MAX_PAIRS])
    ]


def _examples(rates: Sequence[int], nnls: str, source: Speech, target: Speech) -> Examples:
    recorded = max(min(source.audio.format.rate, target.audio.format.rate), min(WARPS))
    return {
        rate: match(samples_at(source, rate), samples_at(target, rate), rate, nnls).examples()
        for rate in rates or [rate for rate in WARPS if rate <= recorded]
    }
