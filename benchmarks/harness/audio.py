"""Reading and writing samples without Stentor, so that a change to it moves no benchmark's input.

The timed peer imports this module, which must therefore stay light.
"""

import wave
from functools import cache
from pathlib import Path

import av
import numpy as np

RATE = 16_000


def decode(path: Path | str) -> np.ndarray:
    """A whole file as mono float32 at `RATE`."""
    with av.open(str(path)) as container:
        to_mono = av.AudioResampler("flt", "mono", RATE)
        frames = [*container.decode(audio=0), None]
        return np.concatenate([p.to_ndarray()[0] for f in frames for p in to_mono.resample(f)])


read = cache(decode)  # for files that do not change


def as_16_bits(samples: np.ndarray) -> np.ndarray:
    """As a recorder would keep them, with the peak 4 dB below full scale."""
    return np.int16(samples / np.abs(samples).max() * 20_000)


def save(path: Path, samples: np.ndarray) -> Path:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, len(samples), "NONE", ""))
        file.writeframes(as_16_bits(samples).tobytes())
    return path
