"""Dynamic time warping (DTW) of two readings of a text, and PSM on the aligned frames."""

from dataclasses import dataclass

import numpy as np

from stentor.base.arrays import Flags, Floats, Ints
from stentor.base.errors import RecordingError
from stentor.features.cepstra import cepstra
from stentor.features.lp_mfcc import HOP_SECONDS
from stentor.papers.shout2017.lsf import to_lsf
from stentor.papers.shout2017.psm import RELATIVE, Bands, analyse, matching_filters, warped_spectra

MAX_SECONDS = 60  # DTW's memory grows with the square of the length
CEPSTRA = 10  # with c₀: the spectral envelope, without the harmonics


@dataclass(frozen=True, eq=False)
class Matched:
    """One row for each voiced frame of the source: what the mapping learns from.

    `frames` says which it is, and `inputs` is its z. `wanted` is the z of the target's frame
    that it aligns with, `paired` says whether that is voiced too, and `filters` is PSM's A(z).
    """

    frames: Ints
    inputs: Floats
    wanted: Floats
    paired: Flags
    filters: Floats

    def examples(self) -> tuple[Floats, Floats]:
        """The paper's z and y, for the frames that are voiced on both sides."""
        return self.inputs[self.paired], to_lsf(self.filters[self.paired])


def match(source: Floats, target: Floats, rate: int, nnls: str = RELATIVE) -> Matched:
    """Align two recordings' samples, and find the filters that make one like the other."""
    ours, theirs = analyse(source, rate), analyse(target, rate)
    frames = np.flatnonzero(ours.voiced)
    partners = align(ours, theirs)[frames]
    wanted = theirs.logarithms[partners]
    filters = matching_filters(warped_spectra(source, rate, frames), np.exp(wanted), nnls)
    return Matched(frames, ours.logarithms[frames], wanted, theirs.voiced[partners], filters)


def align(source: Bands, target: Bands) -> Ints:
    """Return the target's frame for each of the source's: the middle one, where it has several."""
    from dtaidistance import dtw_ndim

    (start, ours), (offset, theirs) = _dtw_features(source), _dtw_features(target)
    path = np.array(dtw_ndim.warping_path(ours, theirs, use_c=True))
    middles = np.bincount(path[:, 0], path[:, 1]) // np.bincount(path[:, 0])
    inside = (np.arange(len(source.voiced)) - start).clip(0, len(middles) - 1)
    return offset + middles.astype(int)[inside]


def _dtw_features(bands: Bands) -> tuple[int, Floats]:
    """The first voiced frame, and from it to the last, mean-normalised cepstra."""
    first, last = np.flatnonzero(bands.voiced)[[0, -1]]
    if (last - first) * HOP_SECONDS > MAX_SECONDS:
        raise RecordingError(f"over {MAX_SECONDS} s is too long to align; cut it into sentences")
    # The floor makes all pauses alike, whatever noise is in them.
    shape = cepstra(np.log(bands.energies + 1e-5), CEPSTRA, first=0)
    shape = (shape - shape[bands.voiced].mean(axis=0))[first : last + 1]
    return int(first), np.ascontiguousarray(shape / np.sqrt(shape.std(axis=0) + 1e-6), float)
