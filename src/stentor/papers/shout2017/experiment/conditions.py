"""The rows of table 1: each way of converting the normal speech of one sex."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from stentor.base.progress import track
from stentor.papers.shout2017.experiment.rotation import Side, identify, splits
from stentor.papers.shout2017.experiment.utterances import Heard, Listener, Utterance
from stentor.papers.shout2017.mapping.model import COMPONENTS, Predictor, fit_predictor
from stentor.stats.gmm import Mapper

BASELINE, ORACLE, SD, GD = "baseline", "oracle", "SD", "GD"
HELD_OUT, OTHER_CORPUS = "GD, speaker held out", "other corpus"
FRAMES_PER_COMPONENT = 100  # about three for each dimension of a full covariance

Speaker = Sequence[Utterance]


@dataclass(frozen=True, eq=False)
class Version:
    """One speaker's normal speech, converted in one way, with a side for each rotation."""

    enrolled: list[Side]
    tested: list[Side]


@dataclass(frozen=True, eq=False)
class Outcome:
    """One speaker's tests in one row. The hits are `identify`'s, and distances are by rotation."""

    mapping: str
    shouted: bool
    pooled: list[bool]
    single: list[bool]
    frame_distances_db: list[float]
    long_term_distances_db: list[float]


def play(
    listener: Listener,
    speakers: Sequence[Speaker],
    foreign: Sequence[Predictor] | None,
    seed: int,
    mapper: Mapper,
) -> Iterator[Outcome]:
    """Run every row on speakers of one sex. `foreign` has another corpus's predictor for each."""
    shouts = [_version(listener, [u.shouted for u in speaker]).tested for speaker in speakers]

    def outcomes(mapping: str, versions: Sequence[Version], who: int) -> Iterator[Outcome]:
        enrolled, own = [version.enrolled for version in versions], versions[who].tested
        frames = [float(side.distances.mean()) for side in own if len(side.distances)]
        long_term = list(map(Side.long_term_distance_db, own, shouts[who]))
        for shouted, tests in ((False, own), (True, shouts[who])):
            hits = identify(listener, who, tests, enrolled)
            yield Outcome(mapping, shouted, *hits, frames, long_term)

    def each(
        label: str, function: Callable[..., Version], *columns: Sequence[object]
    ) -> list[Version]:
        tasks = mapper(partial(_call, function), zip(*columns, strict=True))
        return list(track(tasks, f"Converting ({label})", len(speakers)))

    def converted(label: str, predictors: Sequence[Predictor]) -> list[Version]:
        return each(label, partial(_converted, listener), speakers, predictors)

    def fit(group: Sequence[Speaker]) -> Predictor:
        return _fit([utterance for speaker in group for utterance in speaker], listener.rate, seed)

    rows = {
        BASELINE: [_version(listener, [u.normal for u in speaker]) for speaker in speakers],
        ORACLE: [_version(listener, [u.oracle for u in speaker]) for speaker in speakers],
        SD: each(SD, partial(_speaker_dependent, listener, seed), speakers),
        GD: converted(GD, [fit(speakers)] * len(speakers)),
    }
    if foreign:
        rows[OTHER_CORPUS] = converted(OTHER_CORPUS, foreign)
    for who in track(range(len(speakers)), "Holding out each speaker", len(speakers)):
        # Everybody's enrolment is converted anew, so that none holds the tested speaker's shouts.
        unheard = fit([speaker for index, speaker in enumerate(speakers) if index != who])
        held_out = converted(HELD_OUT, [unheard] * len(speakers))
        for mapping, versions in (rows | {HELD_OUT: held_out}).items():
            yield from outcomes(mapping, versions, who)


def _call(function: Callable[..., Version], arguments: Sequence[object]) -> Version:
    return function(*arguments)


def _fit(utterances: Sequence[Utterance], rate: int, seed: int) -> Predictor:
    """The paper's six components, or fewer where there is too little speech to fill them."""
    examples = [utterance.examples for utterance in utterances]
    frames = sum(len(inputs) for inputs, _ in examples)
    components = min(max(frames // FRAMES_PER_COMPONENT, 1), COMPONENTS)
    return fit_predictor(examples, rate, components=components, seed=seed)


def _version(listener: Listener, heard: Sequence[Heard]) -> Version:
    turns = splits(len(heard))
    return Version(
        [Side.of(listener, [heard[index] for index in turn.enrolled]) for turn in turns],
        [Side.of(listener, [heard[index] for index in turn.tested]) for turn in turns],
    )


def _converted(listener: Listener, speaker: Speaker, predictor: Predictor) -> Version:
    return _version(listener, [listener.converted(utterance, predictor) for utterance in speaker])


def _speaker_dependent(listener: Listener, seed: int, speaker: Speaker) -> Version:
    """Each rotation has its own mapping, which knows only the enrolled utterances' shouts."""
    version = Version([], [])
    for turn in splits(len(speaker)):
        predictor = _fit([speaker[index] for index in turn.enrolled], listener.rate, seed)
        for sides, chosen in ((version.enrolled, turn.enrolled), (version.tested, turn.tested)):
            heard = [listener.converted(speaker[index], predictor) for index in chosen]
            sides.append(Side.of(listener, heard))
    return version
