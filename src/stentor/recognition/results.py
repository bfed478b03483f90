"""What identification answers."""

from dataclasses import dataclass

from stentor.backend.decision import Decision
from stentor.backend.scorer import Basis

OUT_OF_REACH = "match-out-of-reach"

NOTES = {
    "narrowband": "telephone-band audio, which carries less of the voice",
    "noisy": "there is much noise behind the speech",
    "clipped": "the recording was overloaded, and is distorted",
    "damaged": "a part of the file could not be decoded",
    "shortened": "only the first five minutes of speech were used; `stentor scan` reads it all",
    "whisper": "whispered speech is outside what was validated",
    "scream": "screams are outside what was validated",
    "duplicate": "this audio was enrolled before, and counts once",
    OUT_OF_REACH: (
        "among so many speakers, even the strongest evidence that the data support cannot make "
        "a match; narrow them with --among, or `stentor calibrate` with more people"
    ),
}


@dataclass(frozen=True)
class Candidate:
    """`log10_lr` weighs "this speaker" against "another speaker of the same sex".

    `probability` is the posterior, given the prior and the other candidates. `score` is the
    encoder's own, and means nothing by itself.
    """

    speaker: str
    score: float
    log10_lr: float
    probability: float


@dataclass(frozen=True)
class Identification:
    """Only a ``match`` sets `speaker`. `calibration` says what the ratios rest on."""

    file: str
    decision: Decision
    speaker: str | None
    effort: str
    speech_seconds: float
    candidates: tuple[Candidate, ...]
    calibration: Basis
    notes: tuple[str, ...]
