"""A recording's vocal effort as one number: 0 for normal speech and 1 for shouting.

Effort raises the pitch and the first formant, and flattens the spectrum. The three cues that
measure this use only the telephone band, and ratios within it, so neither gain nor a narrow
channel moves them. A linear discriminant weighs them.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from stentor.audio.spectrum import DEEMPHASIS, FREQUENCIES, band_matrix
from stentor.audio.speech import Speech
from stentor.base.arrays import TINY, Floats, quantile
from stentor.base.errors import StentorError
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

WHISPER_VOICED_SHARE = 0.12
SCREAM_HZ = 600
TYPICAL_PITCH_HZ = 150  # stands in where nothing is voiced
MAX_CUE_FRAMES = 1_500

_BANDS = np.hstack([band_matrix((350, 1200)), band_matrix((350, 3400))]) * DEEMPHASIS[:, None]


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
    """`values` are log2 of three frequencies: two spectral centroids and the median pitch."""

    values: Floats
    voiced_share: float


@dataclass(frozen=True, eq=False)
class EffortDetector:
    weights: Floats
    normal: Floats  # the cues of normal speech

    def level(self, cues: Floats) -> float:
        return float((cues - self.normal) @ self.weights)

    def to_file(self) -> ModelFile:
        return ModelFile(KIND, {}, {"weights": self.weights, "normal": self.normal})


def measure_cues(speech: Speech) -> Cues:
    frames = np.flatnonzero(speech.activity.loud)
    # Neighbouring frames overlap, so every second one says nearly all.
    step = max(2, len(frames) // MAX_CUE_FRAMES)
    hz = pitch(speech.audio.samples * np.float32(speech.gain), frames[::step])
    voiced = np.isfinite(hz)
    power = speech.power[speech.loud][::step]
    power = power[voiced] if voiced.sum() >= 3 else power
    centroids = (power @ (_BANDS * FREQUENCIES[:, None]) + TINY) / (power @ _BANDS + TINY)
    typical = quantile(hz[voiced], 0.5) if voiced.any() else TYPICAL_PITCH_HZ
    return Cues(np.append(np.log2(centroids).mean(axis=0), np.log2(typical)), float(voiced.mean()))


def estimate_effort(speech: Speech, stated: str | None = None) -> Effort:
    """Estimate the effort, unless the user has `stated` it."""
    cues = measure_cues(speech)
    pitch_hz = float(2 ** cues.values[-1])
    if cues.voiced_share < WHISPER_VOICED_SHARE and "noisy" not in speech.notes:
        level, notes = LEVELS["soft"], ["whisper"]
    else:
        level = shipped_detector().level(cues.values)
        notes = ["scream"] if pitch_hz > SCREAM_HZ else []
    if stated is not None:
        label = check_effort(stated)
        return Effort(label, LEVELS[label], level, pitch_hz, True, tuple(notes))
    return Effort.detected(level, pitch_hz, tuple(notes))


def check_effort(label: str) -> str:
    plain = label.strip().lower()
    if (plain := SYNONYMS.get(plain, plain)) not in LEVELS:
        raise StentorError(f"the effort {label!r} is not one of {', '.join(LEVELS)}")
    return plain


def fit_detector(normal: Floats, shouted: Floats) -> EffortDetector:
    """Fit Fisher's discriminant to cues (recordings, 3), scaled to put the classes at 0 and 1."""
    scatter = (np.cov(normal.T) + np.cov(shouted.T)) / 2
    scatter = 0.8 * scatter + 0.2 * np.diag(np.diag(scatter))  # ten speakers say little of it
    gap = shouted.mean(axis=0) - normal.mean(axis=0)
    weights = np.linalg.solve(scatter, gap)
    return EffortDetector(weights / (weights @ gap), normal.mean(axis=0))


@cache
def shipped_detector() -> EffortDetector:
    with open_model_file(DETECTOR_FILE, KIND) as file:
        return EffortDetector(file.arrays["weights"], file.arrays["normal"])
