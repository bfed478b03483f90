"""From recordings to voiceprints: the prepare and embed stages, for every command.

`prepare_pieces` does all the signal processing, and `embed_prepared` is then one call to the
encoder, which alone knows the device.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched

import numpy as np

from stentor.audio.augmentation import at_speed, in_noise, through_telephone
from stentor.audio.encode import pack_losslessly
from stentor.audio.pieces import WHOLE_SECONDS, cut_points, pieces_at
from stentor.audio.speech import Speech, load_speech
from stentor.backend.voiceprint import (
    FAST,
    PROBE_CONDITIONS,
    SLOW,
    SPEEDS,
    Condition,
    Known,
    QualityMeasures,
    Voiceprint,
)
from stentor.base.arrays import Floats, unit
from stentor.base.errors import OptionError, RecordingError, Refusal, StentorError
from stentor.base.files import PathLike
from stentor.corpus.each import map_recordings
from stentor.corpus.recording import Recording
from stentor.effort.estimate import Effort, check_effort, estimate_effort
from stentor.encoders.protocol import END_PERCENT, Encoder, Features
from stentor.encoders.registry import Model
from stentor.features.modulation import modulation_db
from stentor.recognition.talkers import check_one_talker
from stentor.store.journal import resumable
from stentor.store.schema import FRONT_END
from stentor.store.store import Entry, Kept

PIECE_SECONDS = 3.5  # longer pieces would often hold the end of one turn and the start of the next
SHORTEST_SECONDS = 1.2

_AUGMENTATIONS = {Condition.NOISY: in_noise, Condition.NARROWBAND: through_telephone}

KNOWN = (Condition.NOISY.key, Condition.NARROWBAND.key, SLOW, FAST)  # what an enrolment needs
MEASURED = (FAST,)  # what the self score needs, which no trial asks of its questioned side
_ENDS = "ends"


@dataclass(frozen=True, eq=False)
class Prepared:
    """A recording that is ready for the encoder.

    `features` holds those of each piece under the name of their embedding. The copies at other
    speeds are of the `excerpts` alone, which are the pieces `excerpted`, or halves of the only one.
    `ends` are those of an only piece, where it is to be checked for two talkers.
    """

    speech: Speech
    effort: Effort
    modulation_db: tuple[float, float]
    pieces: Sequence[Speech]
    excerpts: Sequence[Speech]
    excerpted: Sequence[int]
    ends: Sequence[Speech]
    features: Mapping[str, Sequence[Features]]


@dataclass(frozen=True, eq=False)
class Embedded:
    """A recording's voiceprint, and an embedding for each of the `parts` that it was heard in."""

    voiceprint: Voiceprint
    parts: Sequence[Speech]
    embeddings: Floats


def prepare_pieces(
    encoder: Encoder,
    speech: Speech,
    effort: str | None = None,
    wanted: Collection[str] = KNOWN,
    *,
    one_talker: bool = True,
) -> Prepared:
    """Cut speech into pieces, and make the copies that the embeddings `wanted` are of.

    An encoder that `hears_bandwidth` gets one and the same telephone band on both sides.
    """
    own, whole = Condition.of(speech), speech.seconds < WHOLE_SECONDS
    longest = 2 * SHORTEST_SECONDS if whole else PIECE_SECONDS
    cuts = cut_points(speech, shortest=SHORTEST_SECONDS, longest=longest, pause=0.3)
    points = cuts[[0, -1]] if whole else cuts
    same_band = encoder.hears_bandwidth and own is Condition.NARROWBAND
    heard = through_telephone(speech) if same_band else speech
    copies = {own.key: (pieces := pieces_at(heard, points))}
    for worse, augment in _AUGMENTATIONS.items():
        if worse > own and worse.key in wanted:
            copies[worse.key] = pieces_at(augment(speech), points)
    excerpted = sorted({len(pieces) // 4, 3 * len(pieces) // 4})
    speeds = SPEEDS.keys() & wanted
    excerpts = pieces_at(heard, cuts) if whole and speeds else [pieces[i] for i in excerpted]
    for name in speeds:
        copy = partial(at_speed, speed=SPEEDS[name], equalised=encoder.hears_bandwidth)
        copies[name] = list(map(copy, excerpts))
    ends = _ends(heard) if whole and len(cuts) > 2 and not one_talker else []
    if ends and not encoder.gives_ends:
        copies[_ENDS] = ends
    features = {name: list(map(encoder.features, each)) for name, each in copies.items()}
    modulation = modulation_db(speech.power, speech.quality.clipped_fraction)
    facts = estimate_effort(speech, effort), modulation
    return Prepared(speech, *facts, pieces, excerpts, excerpted, ends, features)


def _ends(speech: Speech) -> list[Speech]:
    frames = len(speech.power)
    end = frames * END_PERCENT // 100
    return pieces_at(speech, np.array([0, end, frames - end, frames]))[::2]


def embed_prepared(encoder: Encoder, batch: Sequence[Prepared]) -> list[Embedded]:
    """Embed all the pieces of some recordings in one call, and pool each recording's."""
    pieces = [f for p in batch for each in p.features.values() for f in each]
    rows = iter(encoder.embed_with_ends(pieces))
    return [
        _pool(encoder, p, {n: np.array([next(rows) for _ in f]) for n, f in p.features.items()})
        for p in batch
    ]


def _pool(encoder: Encoder, prepared: Prepared, with_ends: Mapping[str, Floats]) -> Embedded:
    """An augmented embedding is averaged with the plain one, since a real channel lies between."""
    speech, pieces, own = prepared.speech, prepared.pieces, Condition.of(prepared.speech)
    rows = {name: each[:, 0] for name, each in with_ends.items()}

    def mean(vectors: Floats, parts: Sequence[Speech]) -> Floats:
        return unit(np.array([len(part.power) for part in parts], np.float32) @ vectors)

    plain = mean(rows[own.key], pieces)
    embeddings = {condition.key: plain for condition in Condition if condition <= own}
    for name in rows.keys() - {own.key, _ENDS}:
        vector = mean(rows[name], prepared.excerpts if name in SPEEDS else pieces)
        alone = name in SPEEDS or (encoder.hears_bandwidth and name == Condition.NARROWBAND.key)
        embeddings[name] = vector if alone else unit(plain + vector)
    self_score = math.nan
    if FAST in rows:
        excerpt = mean(rows[own.key][prepared.excerpted], [pieces[i] for i in prepared.excerpted])
        self_score = float(encoder.similarity(excerpt[None], embeddings[FAST][None])[0, 0])
    quality = QualityMeasures(self_score, *prepared.modulation_db)
    notes = speech.notes + prepared.effort.notes
    voiceprint = Voiceprint(embeddings, own, speech.seconds, prepared.effort, quality, notes)
    if prepared.ends:
        return Embedded(voiceprint, prepared.ends, rows.get(_ENDS, with_ends[own.key][0, 1:]))
    return Embedded(voiceprint, pieces, rows[own.key])


@dataclass(frozen=True, eq=False)
class Extractor:
    """The pure work on one recording, which any executor can run.

    `wanted` names the embeddings to make beside the plain one. With `one_talker`, the caller
    vouches that no recording holds two people.
    """

    model: Model
    wanted: Collection[str] = KNOWN
    one_talker: bool = False

    def against(self, known: Iterable[Condition], *, measured: bool = False) -> Extractor:
        """For questioned recordings, in trials against recordings of these conditions.

        Those that are `measured` get a self score.
        """
        matched = (condition.key for condition in PROBE_CONDITIONS.intersection(known))
        return replace(self, wanted=(*(MEASURED if measured else ()), *matched))

    def of_speech(self, speech: Speech, effort: str | None = None) -> Voiceprint:
        encoder = self.model.encoder
        prepared = prepare_pieces(encoder, speech, effort, self.wanted, one_talker=self.one_talker)
        return self._checked(embed_prepared(encoder, [prepared])[0])

    def _checked(self, found: Embedded) -> Voiceprint:
        if not self.one_talker:
            check_one_talker(self.model, found.voiceprint, found.parts, found.embeddings)
        return found.voiceprint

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
        extract = partial(self._voiceprints, label=label, executor=executor)
        if resume is None:
            return extract(recordings)
        recipe = f"{self.model.digest} {FRONT_END} {sorted(self.wanted)} {self.one_talker}"
        return resumable(extract, recordings, resume, recipe)

    def _voiceprints(
        self, recordings: Sequence[Recording], label: str, executor: Executor | None
    ) -> Iterator[Voiceprint | Refusal]:
        """On a GPU, the executor only prepares, and many recordings are embedded here at once."""
        encoder = self.model.encoder
        if encoder.recordings_a_call == 1:
            yield from map_recordings(self.voiceprint, recordings, label, executor, picklable=True)
            return
        prepare = partial(_prepare, encoder.front_end, self.wanted, self.one_talker)
        results = map_recordings(prepare, recordings, label, executor, picklable=True)
        pairs = zip(recordings, results, strict=True)
        for batch in batched(pairs, encoder.recordings_a_call, strict=False):
            usable = [each for _, each in batch if isinstance(each, Prepared)]
            embedded = iter(embed_prepared(encoder, usable))
            for recording, each in batch:
                try:
                    yield each if isinstance(each, Refusal) else self._checked(next(embedded))
                except RecordingError as error:
                    yield Refusal(recording.name, error.message)


def _prepare(
    encoder: Encoder, wanted: Collection[str], one_talker: bool, recording: Recording
) -> Prepared:
    speech = load_speech(recording)
    return prepare_pieces(encoder, speech, recording.effort, wanted, one_talker=one_talker)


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
            raise OptionError(t"{recording.name}: {error}") from None
        same = label_of_own == recording.effort
        checked.append(recording if same else replace(recording, effort=label_of_own))
    return checked
