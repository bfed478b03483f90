"""A case's recordings, with all that a report must say about each."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from stentor.audio.copies import Fingerprint, is_copy
from stentor.audio.encode import write_audio
from stentor.audio.spectrum import RATE
from stentor.audio.speech import Speech, load_speech
from stentor.backend.voiceprint import Voiceprint
from stentor.base.display import Result
from stentor.corpus.recording import Encoded, Recording, Samples
from stentor.recognition.extraction import Extractor


@dataclass(frozen=True, eq=False)
class Exhibit(Result):
    """`sha256` is of the whole file, or of the samples where there is none."""

    recording: Recording
    sha256: str
    speech: Speech
    voiceprint: Voiceprint

    @cached_property
    def fingerprint(self) -> Fingerprint:
        return Fingerprint.of(self.speech.audio.samples, self.speech.activity.spoken)

    def overlaps(self, other: "Exhibit") -> bool:
        """Whether the two hold some of the very same sound, even if trimmed or re-encoded."""
        if self.speech.digest == other.speech.digest:
            return True
        mine, theirs = self.recording, other.recording
        if self.sha256 == other.sha256:
            chosen = ({mine.channel, theirs.channel}, {mine.track, theirs.track})
            if any(len(numbers - {None}) > 1 for numbers in chosen):
                # Each side of a call leaks into the other's channel, but only faintly.
                both = ((s.audio.samples, s.activity.spoken) for s in (self.speech, other.speech))
                return is_copy(*(Fingerprint.of(*side, loudest=True) for side in both))
            whole = ((0, np.inf),)
            if any(
                a < d and c < b for a, b in mine.spans or whole for c, d in theirs.spans or whole
            ):
                return True
        return is_copy(self.fingerprint, other.fingerprint)

    def export(self, path: Path) -> None:
        """Write the speech that was used, to listen to."""
        samples = self.speech.samples
        write_audio(path, samples * (0.9 / np.abs(samples).max()), RATE)


def examine(extractor: Extractor, recording: Recording) -> Exhibit:
    speech = load_speech(recording)
    return Exhibit(
        recording, _sha256(recording), speech, extractor.of_speech(speech, recording.effort)
    )


def _sha256(recording: Recording) -> str:
    source = recording.source
    if isinstance(source, Samples):
        return hashlib.sha256(np.asarray(source.samples).tobytes()).hexdigest()
    if isinstance(source, Encoded):
        assert isinstance(source.data, bytes), "`gather` buffers every stream"
        return hashlib.sha256(source.data).hexdigest()
    with Path(recording.folder, source).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
