"""A case's recordings, with all that a report must say about each."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from stentor.audio.copies import Fingerprint, is_copy
from stentor.audio.encode import write_audio
from stentor.audio.spectrum import RATE
from stentor.audio.speech import Speech, load_speech
from stentor.backend.voiceprint import Voiceprint
from stentor.base.display import Result
from stentor.corpus.recording import Encoded, Recording, Samples
from stentor.forensics.matched_conditions import Heard
from stentor.recognition.extraction import Extractor


@dataclass(frozen=True, eq=False)
class Source:
    """`sha256` is of the whole file, or of the samples where there is none.

    It is empty if the file cannot be read.
    """

    recording: Recording
    sha256: str

    @classmethod
    def of(cls, recording: Recording) -> Self:
        source = recording.source
        if isinstance(source, Samples):
            return cls(recording, hashlib.sha256(np.asarray(source.samples).tobytes()).hexdigest())
        if isinstance(source, Encoded):
            assert isinstance(source.data, bytes), "`gather` buffers every stream"
            return cls(recording, hashlib.sha256(source.data).hexdigest())
        return cls(anchored(recording), file_sha256(Path(recording.folder, source)))


@dataclass(frozen=True, eq=False)
class Exhibit(Result):
    """A recording of the case that can be used. `sha256` is as a `Source` has it."""

    recording: Recording
    sha256: str
    speech: Speech
    voiceprint: Voiceprint

    @property
    def heard(self) -> Heard:
        return Heard(self.voiceprint, self.speech.quality.snr_db)

    @cached_property
    def fingerprint(self) -> Fingerprint:
        return Fingerprint.of(self.speech.audio.samples, self.speech.activity.spoken)

    def overlaps(self, other: Exhibit) -> bool:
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
    voiceprint = extractor.of_speech(speech, recording.effort)
    return Exhibit(recording, Source.of(recording).sha256, speech, voiceprint)


def anchored(recording: Recording) -> Recording:
    """The same recording, whatever the working directory later is."""
    return replace(recording, folder=str(Path(recording.folder).absolute()))


def file_sha256(path: Path) -> str:
    """Empty for anything but a regular file that can be read."""
    try:
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        pass
    return ""
