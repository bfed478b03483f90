"""From recordings to voiceprints: the prepare and embed stages, for every command.

`prepare_pieces` does all the signal processing, and `embed_prepared` is then one call to the
encoder, which alone knows the device.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from stentor.audio.augmentation import in_noise, through_telephone
from stentor.audio.encode import pack_losslessly
from stentor.audio.pieces import cut_points, pieces_at
from stentor.audio.speech import Speech, load_speech
from stentor.backend.voiceprint import Condition, Known, Voiceprint
from stentor.base.arrays import Floats, unit
from stentor.base.errors import Refusal, StentorError
from stentor.base.files import PathLike
from stentor.corpus.each import map_recordings
from stentor.corpus.recording import Recording
from stentor.effort.estimate import Effort, check_effort, estimate_effort
from stentor.encoders.protocol import Encoder, Features
from stentor.encoders.registry import Model
from stentor.recognition.talkers import check_one_talker
from stentor.store.journal import resumable
from stentor.store.schema import FRONT_END
from stentor.store.store import Entry, Kept

WHOLE_SECONDS = 5.0  # less speech than this is embedded whole
PIECE_SECONDS = 3.5  # longer pieces would often hold the end of one turn and the start of the next

_AUGMENTATIONS = {Condition.NOISY: in_noise, Condition.NARROWBAND: through_telephone}


@dataclass(frozen=True, eq=False)
class Prepared:
    """A recording that is ready for the encoder.

    `features` has those of each piece, for the recording's own condition and each augmented one.
    """

    speech: Speech
    effort: Effort
    pieces: Sequence[Speech]
    features: Mapping[Condition, Sequence[Features]]


def prepare_pieces(
    encoder: Encoder,
    speech: Speech,
    effort: str | None = None,
    matched: Collection[Condition] = tuple(Condition),
) -> Prepared:
    """Cut speech into pieces, and augment it for each `matched` condition worse than its own.

    An encoder that `hears_bandwidth` gets one and the same telephone band on both sides.
    """
    points = np.array([0, len(speech.power)])
    if speech.seconds >= WHOLE_SECONDS:
        points = cut_points(speech, shortest=1.2, longest=PIECE_SECONDS, pause=0.3)
    own = Condition.of(speech)
    same_band = encoder.hears_bandwidth and own is Condition.NARROWBAND
    heard = {own: through_telephone(speech) if same_band else speech}
    heard |= {worse: _AUGMENTATIONS[worse](speech) for worse in matched if worse > own}
    pieces = {condition: pieces_at(each, points) for condition, each in heard.items()}
    features = {condition: list(map(encoder.features, each)) for condition, each in pieces.items()}
    return Prepared(speech, estimate_effort(speech, effort), pieces[own], features)


def embed_prepared(encoder: Encoder, batch: Sequence[Prepared]) -> list[tuple[Voiceprint, Floats]]:
    """Return each recording's voiceprint, and its pieces' embeddings, from one call."""
    rows = iter(encoder.embed([f for p in batch for each in p.features.values() for f in each]))
    return [
        _pool(encoder, p, {c: np.array([next(rows) for _ in p.pieces]) for c in p.features})
        for p in batch
    ]


def _pool(
    encoder: Encoder, prepared: Prepared, rows: Mapping[Condition, Floats]
) -> tuple[Voiceprint, Floats]:
    """An augmented embedding is averaged with the plain one, since a real channel lies between."""
    speech, own = prepared.speech, min(rows)
    frames = np.array([len(piece.power) for piece in prepared.pieces], np.float32)
    pooled = {condition: unit(frames @ each) for condition, each in rows.items()}
    embeddings = {condition.key: pooled[own] for condition in Condition if condition <= own}
    for condition in pooled.keys() - {own}:
        alone = encoder.hears_bandwidth and condition is Condition.NARROWBAND
        mixed = pooled[condition] if alone else unit(pooled[own] + pooled[condition])
        embeddings[condition.key] = mixed
    notes = speech.notes + prepared.effort.notes
    return Voiceprint(embeddings, own, speech.seconds, prepared.effort, notes), rows[own]


@dataclass(frozen=True, eq=False)
class Extractor:
    """The pure work on one recording, which any executor can run.

    `matched` lists the conditions that the voiceprints must have embeddings for. With
    `one_talker`, the caller vouches that no recording holds two people.
    """

    model: Model
    matched: Collection[Condition] = tuple(Condition)
    one_talker: bool = False

    def of_speech(self, speech: Speech, effort: str | None = None) -> Voiceprint:
        prepared = prepare_pieces(self.model.encoder, speech, effort, self.matched)
        ((voiceprint, rows),) = embed_prepared(self.model.encoder, [prepared])
        if len(rows) > 1 and not self.one_talker:
            check_one_talker(self.model, prepared.pieces, rows)
        return voiceprint

    def voiceprint(self, recording: Recording) -> Voiceprint:
        return self.of_speech(load_speech(recording), recording.effort)

    def entry(
        self, recording: Recording, *, keep_audio: bool, kept: Collection[Kept] = ()
    ) -> Entry | None:
        """What a store keeps of a labelled recording, or None if it is among those `kept`."""
        assert recording.speaker
        speech = load_speech(recording)
        audio, digest = speech.audio, speech.digest
        if (recording.speaker, digest, recording.effort) in kept:
            return None
        voiceprint = self.of_speech(speech, recording.effort)
        known = Known.of(recording, voiceprint)
        flac = pack_losslessly(audio.samples, audio.rate) if keep_audio else None
        return Entry(known, recording.name, digest, flac)

    def each(
        self,
        recordings: Sequence[Recording],
        label: str,
        executor: Executor | None = None,
        resume: PathLike | None = None,
    ) -> Iterator[Voiceprint | Refusal]:
        """Yield voiceprints in order. Those already in the journal `resume` are not redone."""
        extract = partial(map_recordings, self.voiceprint, label=label, executor=executor)
        if resume is None:
            return extract(recordings)
        recipe = f"{self.model.digest} {FRONT_END} {sorted(self.matched)} {self.one_talker}"
        return resumable(extract, recordings, resume, recipe)


def with_effort(recordings: Sequence[Recording], effort: str | None = None) -> list[Recording]:
    """Apply the effort that the user states for all, and check each recording's own label."""
    if effort is not None:
        label = check_effort(effort)
        return [replace(recording, effort=label) for recording in recordings]
    checked = []
    for recording in recordings:
        try:
            label_of_own = recording.effort and check_effort(recording.effort)
        except StentorError as error:
            raise StentorError(f"{recording.name}: {error}") from None
        same = label_of_own == recording.effort
        checked.append(recording if same else replace(recording, effort=label_of_own))
    return checked
