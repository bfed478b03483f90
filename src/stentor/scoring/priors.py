"""Each model's calibration before anything is known of the site.

``tools/fit_priors.py`` fits these constants, and docs/accuracy.md gives the method with the
figures for corpora left out of the fit.
"""

from dataclasses import replace

from stentor.engines.catalog import Model
from stentor.scoring.calibration import Prior

PRIORS = {
    "campplus": Prior(
        slope=46.4,
        slope_power=0.402,
        floor=0,
        rise=0.382,
        uncentred=0.203,
        pull=0.15,
        channel=0,
        shared=0.0129,
        shared_uncentred=0.0503,
        gap_loss=1,
        shortness_loss=0.315,
        channel_loss=0.242,
        loudness_loss=-0.152,
        channel_doubt=0.177,
        spread=0.135,
        pairs=2000,
        targets=300,
    ),
    "fusion": Prior(
        slope=55.3,
        slope_power=1.5,
        floor=-0.164,
        rise=0.304,
        uncentred=0.268,
        pull=-0.126,
        channel=0.0697,
        shared=0.1,
        shared_uncentred=0.151,
        gap_loss=0.702,
        shortness_loss=0.163,
        channel_loss=0.348,
        loudness_loss=-0.0131,
        channel_doubt=0.22,
        spread=0.085,
        pairs=300,
        targets=30,
    ),
    "gmm-ubm": Prior(
        slope=3.29,
        slope_power=1.02,
        floor=-2.01,
        rise=4.61,
        uncentred=3.68,
        pull=-1.35,
        channel=1.92,
        shared=2.02,
        shared_uncentred=5.58,
        gap_loss=1.12,
        shortness_loss=0.309,
        channel_loss=0.893,
        loudness_loss=0.0637,
        channel_doubt=0.703,
        spread=1.5,
        pairs=200,
        targets=20,
    ),
    "ivector": Prior(
        slope=6.93,
        slope_power=3,
        floor=-0.965,
        rise=3.02,
        uncentred=0.789,
        pull=0.398,
        channel=-0.155,
        shared=0.734,
        shared_uncentred=0.571,
        gap_loss=0.592,
        shortness_loss=0.114,
        channel_loss=0.515,
        loudness_loss=0.0243,
        channel_doubt=0.427,
        spread=1.1,
        pairs=200,
        targets=20,
    ),
}


def prior_for(model: Model) -> Prior:
    """The prior of a model's family, brought to the scale of its scores.

    A trained model's file gives the mean and spread of its different-speaker scores, and its
    family's prior is in those units. Nothing is known of a user's ONNX encoder but that it
    scores by the cosine, so it gets a timid copy of CAM++'s prior.
    """
    if model.family == "onnx":
        neural = PRIORS["campplus"]
        return replace(neural, slope=neural.slope / 2, uncentred=0.2, pairs=200, targets=10)
    return PRIORS[model.family].rescaled(model.scale.get("mean", 0), model.scale.get("spread", 1))
