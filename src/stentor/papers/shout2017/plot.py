"""Spectra before and after a conversion."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from stentor.audio.decode import decode
from stentor.base.arrays import Floats, decibels
from stentor.base.files import PathLike, check_output
from stentor.base.page import PAGE_INCHES, plotting, save_plot
from stentor.corpus.reader import AudioLike, gather
from stentor.features.linear_prediction import lp_envelope
from stentor.features.lp_mfcc import HOP_SECONDS, hamming_power, hop_of
from stentor.papers.shout2017.psm import framed

SHOWN_SECONDS = 10  # of the spectrograms
RANGE_DB = 75
_MOST_FRAMES = 8_000  # for the long-term spectrum, spread over the recording


@plotting()
def plot_conversion(before: AudioLike, after: AudioLike, path: PathLike, *, rate: int) -> None:
    """Draw both long-term spectra and both spectrograms, at `rate`, as PNG, PDF or SVG."""
    recordings = gather([before, after])
    check_output(path, filter(None, (recording.path for recording in recordings)))
    figure = Figure((PAGE_INCHES, 6))
    axes = figure.subplot_mosaic([["both", "both"], ["Before", "After"]])
    khz, top = np.linspace(0, rate / 2000, 257), None
    for label, recording in zip(("Before", "After"), recordings, strict=False):
        samples = decode(recording, rate=rate).samples
        frames = framed(samples - samples.mean(), hop_of(rate))
        mean = _power(frames[:: len(frames) // _MOST_FRAMES + 1]).mean(axis=0)
        shown = decibels(_power(frames[: round(SHOWN_SECONDS / HOP_SECONDS)]))
        top = top or (float(decibels(mean).max()), float(shown.max()))
        (line,) = axes["both"].plot(khz, decibels(mean) - top[0], linewidth=0.6, alpha=0.5)
        smooth = decibels(lp_envelope(mean[None], rate // 1000 + 4)[0]) - top[0]
        axes["both"].plot(khz, smooth, color=line.get_color(), linewidth=1.8, label=label)
        image = axes[label].imshow(
            (shown - top[1]).T,
            origin="lower",
            aspect="auto",
            extent=(0, len(shown) * HOP_SECONDS, 0, khz[-1]),
            cmap="magma",
            vmin=-RANGE_DB,
            vmax=0,
        )
        axes[label].set(title=label, xlabel="Time (s)", ylabel="Frequency (kHz)")
    axes["both"].set(xlabel="Frequency (kHz)", ylabel="Level (dB)", xlim=(0, khz[-1]))
    axes["both"].set_ylim(bottom=max(axes["both"].get_ylim()[0], -RANGE_DB))
    axes["both"].set_title(f"Long-term spectrum of {Path(recordings[0].name).name}", wrap=True)
    axes["both"].grid(True)
    axes["both"].legend()
    figure.colorbar(image, ax=axes["After"], label="Level (dB)")
    save_plot(figure, path)


def _power(frames: Floats) -> Floats:
    return hamming_power(frames.astype(float), 512)
