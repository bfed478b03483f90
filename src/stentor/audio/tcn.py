"""A small temporal convolutional network on `power_spectra`, and the features that it reads.

Voice activity and vocal effort each have one. It takes a step for every two frames. Each step
depends on a fixed stretch of sound around it, and on no absolute level.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from stentor.audio.spectrum import FREQUENCIES, band_matrix
from stentor.base.arrays import TINY, Floats
from stentor.base.modelfile import ModelFile

STEP = 2  # frames
BANDS = 40
PEAK_STEPS = 64  # levels are relative to the loudest of this many steps, up to the present one
FLOOR = 1e-8  # of that peak
LAGS = (1, 2, 4, 8, 16)  # steps: a note keeps its harmonics this long, and a voice moves them
FEATURE_STEPS = PEAK_STEPS + max(LAGS)  # the past that a step's features depend on
PITCHES_HZ = np.geomspace(80, 900, 56)

_MEL_BANDS = band_matrix(tuple(np.geomspace(760, 8_700, BANDS + 1) - 700))
_BINS = slice(2, 130)  # up to 4 kHz, so that a telephone leaves the harmonics as they are
_HZ = FREQUENCIES[_BINS]
_THIRDS = band_matrix((60, 800, 2_000, 4_100))[_BINS]
_THIRDS = _THIRDS / _THIRDS.sum(axis=0)
_SMOOTH = np.exp(-0.5 * ((_HZ[:, None] - _HZ) / 180) ** 2)
_WITHOUT_ENVELOPE = (np.eye(len(_HZ)) - _SMOOTH / _SMOOTH.sum(axis=0)).astype(np.float32)
_HARMONIC = _HZ[:, None] / PITCHES_HZ
_COMBS = np.cos(2 * np.pi * _HARMONIC) * np.exp(-((_HARMONIC / 10) ** 2))
_COMBS = (_COMBS / np.linalg.norm(_COMBS, axis=0) / 4).astype(np.float32)


def features(power: Floats) -> Floats:
    """Return (steps, 118): mel band levels, pitch salience, and how the harmonics move."""
    paired = power[::STEP].copy()
    paired[: len(power) // STEP] += power[1::STEP]
    peak = paired.sum(axis=1, keepdims=True) + np.float32(TINY)
    for doubling in range(PEAK_STEPS.bit_length() - 1):
        np.maximum(peak, delayed(peak, 1 << doubling), out=peak)
    paired /= peak
    levels = np.log(paired @ _MEL_BANDS + FLOOR) / 4 + 2
    fine = (np.log(paired[:, _BINS] + FLOOR) @ _WITHOUT_ENVELOPE).clip(-4, 4)
    salience = np.maximum(fine @ _COMBS, 0)
    depth = np.sqrt(fine**2 @ _THIRDS + 0.05)
    pairs = [(fine, lag) for lag in LAGS]
    slope = np.zeros_like(fine)
    slope[:, 1:-1] = fine[:, 2:] - fine[:, :-2]
    pairs.append((slope, 1))  # correlates where the harmonics glide
    correlations = [
        2 * (fine * delayed(other, lag)) @ _THIRDS / (depth * delayed(depth, lag) + 0.05)
        for other, lag in pairs
    ]
    return np.hstack([levels, salience, salience.max(axis=1, keepdims=True), depth, *correlations])


def delayed(values: Floats, steps: int) -> Floats:
    """Return the rows moved later by `steps`, with zeros before them."""
    moved = np.zeros_like(values)
    moved[steps:] = values[: max(len(values) - steps, 0)]
    return moved


@dataclass(frozen=True, eq=False)
class Tcn:
    """A projection, residual blocks of one three-tap convolution and a ReLU, and a projection.

    `taps` holds each block's three offsets in steps. `weights` and `biases` hold each layer's,
    in order. A block's weights have the shape (3 * channels, channels).
    """

    taps: tuple[tuple[int, ...], ...]
    weights: tuple[Floats, ...]
    biases: tuple[Floats, ...]

    @property
    def steps_ahead(self) -> int:
        return sum(taps[-1] for taps in self.taps)

    def __call__(self, power: Floats) -> Floats:
        """Return the outputs for each frame of `power_spectra`, shape (frames, outputs)."""
        return self.forward(features(power)).repeat(STEP, axis=0)[: len(power)]

    def blank_past(self) -> Floats:
        """What each block has seen before the first step, shape (blocks, steps, channels)."""
        edge = max(abs(tap) for taps in self.taps for tap in taps)
        return np.zeros((len(self.taps), edge, len(self.biases[0])), np.float32)

    def forward(self, inputs: Floats, past: Floats | None = None, settled: int = 0) -> Floats:
        """Return (steps, outputs) for `features`. Every layer sees zeros beyond the ends.

        A stream passes its `past`, which is moved on in place by the first `settled` steps.
        """
        past = self.blank_past() if past is None else past
        steps, edge = len(inputs), past.shape[1]
        padded = np.zeros((steps + 2 * edge, len(self.biases[0])), np.float32)
        state = padded[edge : edge + steps]
        np.maximum(inputs @ self.weights[0] + self.biases[0], 0, out=state)
        blocks = zip(self.taps, self.weights[1:-1], self.biases[1:-1], past, strict=True)
        for taps, weights, bias, before in blocks:
            padded[:edge] = before
            before[:] = padded[settled : settled + edge]
            seen = np.concatenate([padded[edge + tap :][:steps] for tap in taps], axis=1)
            state += np.maximum(seen @ weights + bias, 0)
        return state @ self.weights[-1] + self.biases[-1]

    def to_file(self, kind: str) -> ModelFile:
        arrays = {f"weights.{i}": each.astype(np.float16) for i, each in enumerate(self.weights)}
        arrays |= {f"biases.{i}": each.astype(np.float16) for i, each in enumerate(self.biases)}
        return ModelFile(kind, {"taps": self.taps}, arrays)

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        taps = tuple(map(tuple, file.settings["taps"]))
        weights, biases = (
            tuple(file.arrays[f"{name}.{i}"].astype(np.float32) for i in range(len(taps) + 2))
            for name in ("weights", "biases")
        )
        return cls(taps, weights, biases)
