"""Training the GMM-UBM encoder, on frames that are gathered in bounded memory."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial

import numpy as np

from stentor.audio.speech import Speech, load_speech
from stentor.base.arrays import Floats
from stentor.base.batch import map_ordered
from stentor.base.errors import CorpusError
from stentor.corpus.each import map_usable
from stentor.corpus.recording import Recording
from stentor.encoders.gmm_ubm import GmmUbm, GmmUbmSettings
from stentor.stats.gmm import fit_gmm

MAX_FRAMES = 1_000_000  # nearly three hours of speech: ample for a thousand components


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


def sample_frames(
    features: Callable[[Speech], Floats],
    recordings: Sequence[Recording],
    *,
    seed: int = 0,
    limit: int = MAX_FRAMES,
    executor: Executor | None = None,
) -> Floats:
    """Return all the recordings' frames, or a uniform sample of `limit` of them (a reservoir)."""
    random = np.random.default_rng(seed)
    reservoir, seen = None, 0
    extract = partial(_features_of, features)
    for _, frames in map_usable(extract, recordings, "Reading speech", executor):
        if reservoir is None:
            reservoir = np.empty((limit, frames.shape[1]), np.float32)
        arrival = seen + np.arange(len(frames))
        slots = np.where(arrival < limit, arrival, random.integers(arrival + 1))
        reservoir[slots[slots < limit]] = frames[slots < limit]
        seen += len(frames)
    if reservoir is None:
        raise CorpusError("none of the recordings could be used")
    return reservoir[:seen]


def _features_of(features: Callable[[Speech], Floats], recording: Recording) -> Floats:
    return features(load_speech(recording))
