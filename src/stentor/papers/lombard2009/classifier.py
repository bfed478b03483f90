"""Section V: the speech-type classifier, one GMM to a label, and its cross-validation."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Self, Unpack

import numpy as np

from stentor.audio.spectrum import FRAMES_PER_SECOND
from stentor.audio.speech import Speech, load_speech
from stentor.base.arrays import Floats, Ints
from stentor.base.batch import map_ordered
from stentor.base.display import (
    Columns,
    Result,
    ResultStream,
    columns_of,
    html_table,
    notebook_page,
)
from stentor.base.errors import CorpusError, OptionError, Refusal, StentorError
from stentor.base.files import PathLike, check_output
from stentor.base.modelfile import ModelFile, open_model_file
from stentor.base.options import Reading, keywords, keywords_and
from stentor.base.progress import note, track
from stentor.corpus.each import map_recordings, map_usable
from stentor.corpus.reader import (
    AudioInput,
    CorpusInput,
    corpus_files,
    gather,
    listing,
    read_corpus,
)
from stentor.corpus.recording import Recording
from stentor.features.centroids import centroids
from stentor.features.cepstra import cepstra
from stentor.features.filterbank import log_mel, mel_matrix
from stentor.papers.lombard2009.conditions import check_columns, label_rank, some, speaker_of
from stentor.papers.lombard2009.outputs import Panel, Record, pivot
from stentor.papers.lombard2009.teager import teo_cb_auto_env
from stentor.stats.gmm import Gmm, fit_gmm

KIND = "classifier"
COMPONENTS = 64
MEL_BANDS, HIGH_HZ = 24, 7_600

TRAINING_SECONDS = 30  # of each speaker for each label, as in the paper
TEST_SECONDS = 3.0
FOLDS = 5
CELL = ("spoken", "chosen", "tests", "fraction")  # of a confusion matrix

Pool = Mapping[tuple[str, str], Floats]  # frames, in the order spoken, by label and speaker


def paper_features(speech: Speech) -> Floats:
    """Return 19 MFCCs, without the energy term, and 4 centres of gravity; shape (frames, 23).

    No mean is removed, because the long-term spectrum is what effort changes most.
    """
    static = cepstra(log_mel(speech.power, mel_matrix(MEL_BANDS, high_hz=HIGH_HZ)), 19)
    return np.hstack([static, centroids(speech.power, 4, high_hz=HIGH_HZ)])


def teager_features(speech: Speech) -> Floats:
    return teo_cb_auto_env(speech.samples)


FEATURE_SETS = {"mfcc": (paper_features, 23), "teo": (teager_features, 16)}


def feature_set(name: str) -> Callable[[Speech], Floats]:
    if name not in FEATURE_SETS:
        raise OptionError(f"there is no feature set {name!r}; choose {' or '.join(FEATURE_SETS)}")
    return FEATURE_SETS[name][0]


@dataclass(frozen=True, eq=False)
class Classifier(Result):
    """A mixture for each label, over the frames of the feature set that `features` names."""

    mixtures: Mapping[str, Gmm]
    features: str = "mfcc"

    def log_likelihoods(self, frames: Floats) -> Floats:
        """Return each frame's log density under each label, shape (frames, labels)."""
        return np.column_stack([gmm.log_likelihoods(frames) for gmm in self.mixtures.values()])

    def to_file(self) -> ModelFile:
        arrays: dict[str, Floats] = {}
        for index, gmm in enumerate(self.mixtures.values()):
            arrays |= gmm.to_arrays(str(index))
        return ModelFile(KIND, {"labels": list(self.mixtures), "features": self.features}, arrays)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        with open_model_file(path, KIND) as file:
            labels, features = file.settings["labels"], file.settings["features"]
            mixtures = {str(x): Gmm.from_arrays(file.arrays, str(i)) for i, x in enumerate(labels)}
            if {gmm.means.shape[1] for gmm in mixtures.values()} != {FEATURE_SETS[features][1]}:
                raise ValueError("the mixtures do not fit the features")
            return cls(mixtures, features)


@dataclass(frozen=True)
class Classification(Result):
    """`scores` are each label's mean log likelihood per frame, less that of the winning `label`."""

    file: str
    label: str
    scores: dict[str, float]
    speech_seconds: float
    notes: tuple[str, ...]


@keywords
def classify(
    audio: AudioInput,
    classifier: PathLike | Classifier | TrainedClassifier,
    *,
    executor: Executor | None = None,
    **reading: Unpack[Reading],
) -> ResultStream[Classification | Refusal]:
    """Label each recording, in order, with what `train_classifier` returned or wrote."""
    if isinstance(classifier, TrainedClassifier):
        classifier = classifier.classifier
    loaded = classifier if isinstance(classifier, Classifier) else Classifier.load(classifier)
    work = partial(_classify_one, loaded)
    recordings = gather(audio, **reading)
    return ResultStream(
        map_recordings(work, recordings, "Classifying", executor), listing(audio, recordings)
    )


def _classify_one(classifier: Classifier, recording: Recording) -> Classification:
    speech = load_speech(recording)
    means = classifier.log_likelihoods(feature_set(classifier.features)(speech)).mean(axis=0)
    labels = list(classifier.mixtures)
    scores = dict(zip(labels, (means - means.max()).tolist(), strict=True))
    label = labels[means.argmax()]
    return Classification(recording.name, label, scores, speech.seconds, speech.notes)


@dataclass(frozen=True, eq=False)
class Confusion(Result):
    """`counts[i, j]` tests of `labels[i]` were given `labels[j]`."""

    labels: tuple[str, ...]
    counts: Ints
    speakers: int
    test_seconds: float

    @property
    def accuracy(self) -> float:
        """The mean of the labels' own rates, so that a large class does not outweigh a small."""
        return float(np.mean(self.counts.diagonal() / self.counts.sum(axis=1)))

    def columns(self) -> Columns:
        return columns_of(confusion_records(self))


@dataclass(frozen=True, eq=False)
class TrainedClassifier(Result):
    """`confusion` is None where the corpus allows no test on held-out speakers."""

    classifier: Classifier
    confusion: Confusion | None

    def columns(self) -> Columns:
        """The confusion matrix, a cell to a row. It has no rows if nothing was tested."""
        return self.confusion.columns() if self.confusion else {name: [] for name in CELL}


@notebook_page.register
def _(result: Confusion | TrainedClassifier) -> str:
    if not (confusion := result if isinstance(result, Confusion) else result.confusion):
        return "<p>The classifier was not tested.</p>"
    panel = confusion_panel(confusion, "")
    return html_table(columns_of(panel.rows), panel.caption)


@keywords_and(column="label")
def train_classifier(
    corpus: CorpusInput,
    output: PathLike,
    *,
    label: str = "effort",
    only: Sequence[str] = (),
    versus: str | None = None,
    features: str = "mfcc",
    components: int = COMPONENTS,
    folds: int = FOLDS,
    test_seconds: float = TEST_SECONDS,
    seed: int = 0,
    executor: Executor | None = None,
    **reading: Unpack[Reading],
) -> TrainedClassifier:
    """Fit a mixture to each value of the column `label`, save them to `output`, and cross-validate.

    `only` keeps some of the labels. `versus` sets one label against all the others together, as
    in neutral or Lombard. `features` is ``mfcc`` or ``teo``. With no `folds`, nothing is tested.
    """
    if folds == 1 or folds < 0 or components < 1 or not 0.1 <= test_seconds <= 3600:
        raise OptionError("give 0 folds or at least 2, a component or more, and tests of 0.1 s up")
    extract = partial(_frames, feature_set(features))
    recordings = gather(read_corpus(corpus), **reading)
    check_output(output, corpus_files(corpus, recordings))
    labels = _labels(recordings, label, only, versus)
    usable = map_usable(extract, list(labels), "Reading speech", executor)
    pool = pool_frames((labels[r], speaker_of(r), frames) for r, frames in usable)
    if lost := set(labels.values()) - set(_labels_in(pool)):
        raise CorpusError(f"no recording labelled {min(lost)} could be used")
    classifier = fit_classifier(pool, features=features, components=components, seed=seed)
    classifier.to_file().save(output)
    confusion = None
    try:
        if folds:
            confusion = cross_validate(pool, components, folds, test_seconds, seed, executor)
    except StentorError as error:
        note(t"the classifier is saved, but not tested: {error}")
    return TrainedClassifier(classifier, confusion)


def pool_frames(labelled: Iterable[tuple[str, str, Floats]]) -> Pool:
    """Join frames that have the same label and speaker."""
    parts = defaultdict(list)
    for label, speaker, frames in labelled:
        parts[label, speaker].append(frames)
    return {key: np.concatenate(frames) for key, frames in parts.items()}


def fit_classifier(
    pool: Pool, *, features: str = "mfcc", components: int = COMPONENTS, seed: int = 0
) -> Classifier:
    """Fit each label's mixture on up to 30 s of each speaker, spread evenly over their frames."""
    mixtures = {}
    most = TRAINING_SECONDS * FRAMES_PER_SECOND
    for label in _labels_in(pool):
        parts = [frames for (own, _), frames in pool.items() if own == label]
        spread = [x[np.linspace(0, len(x) - 1, min(len(x), most), dtype=int)] for x in parts]
        try:
            mixtures[label] = fit_gmm(np.concatenate(spread), components, seed=seed)
        except StentorError as error:
            raise CorpusError(t"{label}: {error}") from None
    return Classifier(mixtures, features)


def cross_validate(
    pool: Pool,
    components: int = COMPONENTS,
    folds: int = FOLDS,
    test_seconds: float = TEST_SECONDS,
    seed: int = 0,
    executor: Executor | None = None,
) -> Confusion:
    """Test each speaker on a classifier fitted to others. Raises `StentorError` if it cannot.

    A speaker's speech of one label is joined, and cut into tests that do not overlap.
    """
    labels, length = _labels_in(pool), round(test_seconds * FRAMES_PER_SECOND)
    speakers = np.random.default_rng(seed).permutation(sorted({s for _, s in pool})).tolist()
    # Speakers with the same labels are dealt in turn, so that no fold takes all of one label.
    speakers.sort(key=lambda speaker: [(label, speaker) in pool for label in labels])
    for label in labels:
        sizes = [len(frames) for (own, _), frames in pool.items() if own == label]
        if len(sizes) < 2:
            raise CorpusError(f"{label} has only one speaker")
        if max(sizes) < length:
            raise CorpusError(f"no speaker has {test_seconds:g} s of {label} speech")
    groups = [speakers[fold::folds] for fold in range(min(folds, len(speakers)))]
    results = map_ordered(partial(_test_fold, pool, components, length, seed), groups, executor)
    counts = np.sum(list(track(results, "Testing on held-out speakers", len(groups))), axis=0)
    tested = {speaker for (_, speaker), frames in pool.items() if len(frames) >= length}
    return Confusion(labels, counts, len(tested), test_seconds)


def _test_fold(pool: Pool, components: int, length: int, seed: int, held_out: list[str]) -> Ints:
    labels = _labels_in(pool)
    training = {key: frames for key, frames in pool.items() if key[1] not in held_out}
    if lost := set(labels) - set(_labels_in(training)):
        raise CorpusError(f"too few speakers have {min(lost)} speech")
    classifier = fit_classifier(training, components=components, seed=seed)
    counts = np.zeros((len(labels), len(labels)), int)
    for label, speaker in pool.keys() - training.keys():
        frames = pool[label, speaker]
        scores = classifier.log_likelihoods(frames[: len(frames) // length * length])
        winners = scores.reshape(-1, length, len(labels)).sum(axis=1).argmax(axis=1)
        counts[labels.index(label)] += np.bincount(winners, minlength=len(labels))
    return counts


def _labels_in(pool: Pool) -> tuple[str, ...]:
    return tuple(sorted({label for label, _ in pool}, key=lambda x: (label_rank(x), x)))


def _labels(
    recordings: Sequence[Recording], column: str, only: Sequence[str], versus: str | None
) -> dict[Recording, str]:
    (column,) = check_columns(recordings, [column])
    labels = {r: label for r in recordings if (label := r.label(column))}
    if unlabelled := [r.name for r in recordings if r not in labels]:
        note(f"recordings with no {column} are left out: {some(unlabelled, 1)}")
    present = sorted(set(labels.values()), key=label_rank)
    if absent := [label for label in (*only, versus) if label and label not in present]:
        raise CorpusError(f"no recording's {column} is {absent[0]}; there are: {some(present, 20)}")
    kept = {r: label for r, label in labels.items() if label in (*(only or present), versus)}
    if versus and len(set(kept.values())) > 2:
        kept = {r: label if label == versus else f"not {versus}" for r, label in kept.items()}
    if len(classes := set(kept.values())) < 2:
        raise CorpusError(f"a classifier needs two labels, and the only {column} is {min(classes)}")
    return kept


def _frames(features: Callable[[Speech], Floats], recording: Recording) -> Floats:
    return features(load_speech(recording))


def confusion_panel(confusion: Confusion, title: str) -> Panel:
    rows = pivot(
        ({"spoken": spoken, "tests": int(counts.sum())}, chosen, f"{100 * n / counts.sum():.1f}")
        for spoken, counts in zip(confusion.labels, confusion.counts, strict=True)
        for chosen, n in zip(confusion.labels, counts, strict=True)
    )
    caption = (
        f"Percent of {confusion.test_seconds:g} s tests, from {confusion.speakers} speakers who "
        f"were each left out of training. Mean accuracy {100 * confusion.accuracy:.1f}%."
    )
    return Panel(title, rows, caption)


def confusion_records(confusion: Confusion) -> Iterator[Record]:
    for spoken, counts in zip(confusion.labels, confusion.counts.tolist(), strict=True):
        for chosen, n in zip(confusion.labels, counts, strict=True):
            yield dict(zip(CELL, (spoken, chosen, n, n / sum(counts)), strict=True))
