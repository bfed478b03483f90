"""Applying a trained speech-type classifier to recordings."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

from stentor.audio.speech import load_speech
from stentor.base.errors import Refusal
from stentor.base.files import PathLike
from stentor.corpus.each import map_recordings
from stentor.corpus.reader import AudioInput, gather
from stentor.corpus.recording import Recording
from stentor.papers.lombard2009.classifier.model import Classifier, feature_set


@dataclass(frozen=True)
class Classification:
    """`scores` are each label's mean log likelihood per frame, less that of the winning `label`."""

    file: str
    label: str
    scores: dict[str, float]
    speech_seconds: float
    notes: tuple[str, ...]


def classify(
    audio: AudioInput,
    classifier: PathLike,
    *,
    channel: int | None = None,
    executor: Executor | None = None,
) -> Iterator[Classification | Refusal]:
    """Label each recording, in order, with a model file from `train_classifier`."""
    work = partial(_classify_one, Classifier.load(classifier))
    return map_recordings(work, gather(audio, channel=channel), "Classifying", executor)


def _classify_one(classifier: Classifier, recording: Recording) -> Classification:
    speech = load_speech(recording)
    means = classifier.log_likelihoods(feature_set(classifier.features)(speech)).mean(axis=0)
    labels = list(classifier.mixtures)
    scores = dict(zip(labels, (means - means.max()).tolist(), strict=True))
    label = labels[means.argmax()]
    return Classification(recording.name, label, scores, speech.seconds, speech.notes)
