"""Training the GMM-UBM encoder."""

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial

from stentor.base.batch import map_ordered
from stentor.corpus.recording import Recording
from stentor.encoders.gmm_ubm import GmmUbm, GmmUbmSettings
from stentor.encoders.training.frames import sample_frames
from stentor.stats.gmm import fit_gmm


def fit_gmm_ubm(
    recordings: Sequence[Recording],
    settings: GmmUbmSettings,
    *,
    seed: int = 0,
    executor: Executor | None = None,
) -> GmmUbm:
    frames = sample_frames(settings.features, recordings, seed=seed, executor=executor)
    mapper = partial(map_ordered, executor=executor)
    return GmmUbm(settings, fit_gmm(frames, settings.components, seed=seed, mapper=mapper))
