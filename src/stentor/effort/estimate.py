"""A recording's vocal effort as one number: 0 for normal speech and 1 for shouting.

Effort raises the pitch and the first formant, and flattens the spectrum. Sirens and overdriven
radios seem to do the same, so a small network estimates what three such cues were in the clean
voice. A linear discriminant weighs them. docs/vad.md has the training and the figures.
"""

from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from stentor.audio.speech import Speech
from stentor.audio.tcn import Tcn, features
from stentor.base.arrays import TINY, Floats, sigmoid
from stentor.base.errors import OptionError
from stentor.base.files import SHIPPED
from stentor.base.modelfile import ModelFile, open_model_file
from stentor.features.pitch import pitch

KIND = "effort-detector"
DETECTOR_FILE = SHIPPED / "effort.safetensors"

LEVELS = {"soft": -0.6, "normal": 0.0, "lombard": 0.3, "raised": 0.5, "shouted": 1.0}
SYNONYMS = {"neutral": "normal", "loud": "raised", "shout": "shouted"}
LOUD_LEVEL = 0.5
# The level at which each detected label begins. Lombard speech is told by its cause, not its sound.
BORDERS = (("shouted", LOUD_LEVEL), ("raised", 0.35), ("normal", -0.55), ("soft", -np.inf))

WHISPERED_SHARE = 0.5
SCREAM_HZ = 600
HIGH_HZ = 380  # the network reads a scream low, but not under this
MAX_TRACKED_FRAMES = 500


@dataclass(frozen=True)
class Effort:
    """`level` is the one `heard`, unless the effort was `stated`.

    `notes` holds ``whisper`` or ``scream`` for speech outside what was validated.
    """

    label: str
    level: float
    heard: float
    pitch_hz: float
    stated: bool = False
    notes: tuple[str, ...] = ()

    @classmethod
    def detected(cls, level: float, pitch_hz: float, notes: tuple[str, ...] = ()) -> Self:
        label = next(label for label, border in BORDERS if level >= border)
        return cls(label, level, level, pitch_hz, notes=notes)

    @property
    def loud(self) -> bool:
        return self.level >= LOUD_LEVEL


@dataclass(frozen=True)
class Cues:
    """Means over the vowels.

    `values` are log2 of three frequencies: the spectral centroids from 350 Hz to 1,200 and to
    3,400 Hz, and the pitch.
    """

    values: Floats
    whispered_share: float


@dataclass(frozen=True, eq=False)
class Discriminant:
    weights: Floats
    normal: Floats  # the cues of normal speech

    def level(self, cues: Floats) -> float:
        return float((cues - self.normal) @ self.weights)


@dataclass(frozen=True, eq=False)
class EffortDetector:
    """The `network` gives each step's log odds of a vowel and of a whisper, and then its cues."""

    network: Tcn
    discriminant: Discriminant

    def to_file(self) -> ModelFile:
        file = self.network.to_file(KIND)
        return replace(file, arrays={**file.arrays, **asdict(self.discriminant)})


def measure_cues(network: Tcn, power: Floats) -> Cues:
    """Measure the frames of `Speech.power`."""
    outputs = network.forward(features(power)).astype(float)
    vowel = sigmoid(outputs[:, 0]) + TINY
    vowel /= vowel.sum()
    return Cues(vowel @ outputs[:, 2:], float(vowel @ sigmoid(outputs[:, 1])))


def estimate_effort(speech: Speech, stated: str | None = None) -> Effort:
    """Estimate the effort, unless the user has `stated` it."""
    detector = shipped_detector()
    cues = measure_cues(detector.network, speech.power)
    pitch_hz = float(2 ** cues.values[-1])
    if cues.whispered_share > WHISPERED_SHARE:
        level, notes = LEVELS["soft"], ["whisper"]
    else:
        level = detector.discriminant.level(cues.values)
        notes = ["scream"] if pitch_hz > HIGH_HZ and _tracked_pitch(speech) > SCREAM_HZ else []
    if stated is not None:
        label = check_effort(stated)
        return Effort(label, LEVELS[label], level, pitch_hz, True, tuple(notes))
    return Effort.detected(level, pitch_hz, tuple(notes))


def _tracked_pitch(speech: Speech) -> float:
    """The median by autocorrelation, which follows a voice of any height, and a siren too."""
    frames = np.flatnonzero(speech.activity.loud)
    frames = frames[:: len(frames) // MAX_TRACKED_FRAMES + 1]
    hz = pitch(speech.audio.samples * np.float32(speech.gain), frames)
    return float(np.median(np.nan_to_num(hz)))


def check_effort(label: str) -> str:
    plain = label.strip().lower()
    if (plain := SYNONYMS.get(plain, plain)) not in LEVELS:
        raise OptionError(f"the effort {label!r} is not one of {', '.join(LEVELS)}")
    return plain


def fit_discriminant(normal: Floats, shouted: Floats) -> Discriminant:
    """Fit Fisher's discriminant to cues (recordings, 3), scaled to put the classes at 0 and 1."""
    scatter = (np.cov(normal.T) + np.cov(shouted.T)) / 2
    scatter = 0.8 * scatter + 0.2 * np.diag(np.diag(scatter))  # ten speakers say little of it
    gap = shouted.mean(axis=0) - normal.mean(axis=0)
    weights = np.linalg.solve(scatter, gap)
    return Discriminant(weights / (weights @ gap), normal.mean(axis=0))


@cache
def shipped_detector() -> EffortDetector:
    with open_model_file(DETECTOR_FILE, KIND) as file:
        discriminant = Discriminant(file.arrays["weights"], file.arrays["normal"])
        return EffortDetector(Tcn.from_file(file), discriminant)
