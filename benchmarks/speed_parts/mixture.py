"""UBM training beside scikit-learn's `GaussianMixture`, and its memory as the corpus grows."""

import warnings
from functools import partial

from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

import stentor
from harness.corpora import write_list
from harness.timing import command, timed
from stentor.base.batch import map_ordered
from stentor.encoders.training.ubm import sample_frames
from stentor.stats.gmm import fit_gmm

COMPONENTS, FRAMES = 64, 300_000


def beside_scikit_learn(speech, folder):
    """scikit-learn gets the same float32 frames, and runs until it has reached our likelihood."""
    recordings = stentor.read_corpus(speech / "background")
    frames = sample_frames(stentor.GmmUbmSettings().features, recordings[::3], limit=FRAMES)
    with stentor.local_pool() as pool:
        mapper = partial(map_ordered, executor=pool)
        fitted = timed(fit_gmm, frames, COMPONENTS, mapper=mapper)
    ours, wanted = fitted.seconds, fitted.result.log_likelihoods(frames).mean()
    peer = GaussianMixture(
        COMPONENTS, covariance_type="diag", max_iter=5, warm_start=True, random_state=0
    )
    theirs = 0.0
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        while not theirs or (peer.score(frames) < wanted and not peer.converged_):
            theirs += timed(peer.fit, frames).seconds
    yield (
        f"UBM, {COMPONENTS} components on {len(frames):,} frames",
        f"{ours:.1f} s to a log likelihood of {wanted:.2f}; scikit-learn {theirs:.1f} s to "
        f"{peer.score(frames):.2f}: {theirs / ours:.1f}×",
    )
    for copies in (1, 3):
        listed = write_list(folder / "list.csv", recordings * copies)
        run = command("train", "gmm-ubm", listed, "--output", folder / "ubm.safetensors")
        yield (
            f"`train gmm-ubm`, background × {copies}",
            f"{run.seconds:.0f} s, {run.peak_mb:.0f} MB",
        )
