"""From recordings to voiceprints, for every command."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

from stentor.audio.encode import pack_losslessly
from stentor.audio.speech import Speech, load_speech
from stentor.backend.voiceprint import Condition, Known, Voiceprint, make_voiceprint
from stentor.base.errors import Refusal, StentorError
from stentor.base.files import PathLike
from stentor.corpus.each import map_recordings
from stentor.corpus.recording import Recording
from stentor.effort.estimate import check_effort
from stentor.encoders.registry import Model
from stentor.recognition.talkers import check_one_talker
from stentor.store.journal import resumable
from stentor.store.store import Entry, Kept


@dataclass(frozen=True, eq=False)
class Extractor:
    """The pure work on one recording, which any executor can run.

    `meeting` lists the conditions that the voiceprints must have views for. With `one_talker`,
    the caller vouches that no recording holds two people.
    """

    model: Model
    meeting: Collection[Condition] = tuple(Condition)
    one_talker: bool = False

    def of_speech(self, speech: Speech, effort: str | None = None) -> Voiceprint:
        inspect = None if self.one_talker else partial(check_one_talker, self.model)
        encoder = self.model.encoder
        return make_voiceprint(
            encoder, speech, effort=effort, meeting=self.meeting, inspect=inspect
        )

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
        recipe = f"{self.model.digest} {sorted(map(int, self.meeting))} {self.one_talker}"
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
