"""Filtering a recording frame by frame, without clicks or clipping."""

import numpy as np

from stentor.base.arrays import TINY, Floats, Ints
from stentor.features.lp_mfcc import hop_of
from stentor.papers.shout2017.mapping.frames import FRAMES_AT_ONCE, framed
from stentor.papers.shout2017.mapping.warping import WARPS, warped_filter

CEILING = 0.99


def apply_filters(samples: Floats, rate: int, frames: Ints, filters: Floats) -> Floats:
    """Pass the given `frames` through their warped all-pole `filters`, and keep the others.

    Each filter first runs over the samples before its frame, so that it has settled, and Hann
    windows fade each frame into the next. A filtered frame keeps the energy that it had. If the
    result would clip, the whole of it is turned down. It is float32, and as long as `samples`.
    """
    hop = hop_of(rate)
    offset = samples.mean()
    stretches = framed(samples - offset, hop, lead=hop)
    fade = np.sin(np.pi * np.arange(2 * hop) / (2 * hop)) ** 2
    change = np.zeros((len(stretches) + 1, hop), np.float32)
    for start in range(0, len(frames), FRAMES_AT_ONCE):
        chosen = frames[start : start + FRAMES_AT_ONCE]
        before = stretches[chosen].astype(float)
        after = warped_filter(filters[start : start + FRAMES_AT_ONCE], before, WARPS[rate])
        before, after = before[:, hop:], after[:, hop:]
        gain = np.sqrt(before**2 @ fade / (after**2 @ fade + TINY))
        difference = (gain[:, None] * after - before) * fade
        change[chosen] += difference[:, :hop]
        change[chosen + 1] += difference[:, hop:]
    result = (samples + change.ravel()[hop : hop + len(samples)]).astype(np.float32)
    return result * np.float32(CEILING / max(float(np.abs(result).max()), CEILING))
