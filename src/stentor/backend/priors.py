"""Each model's calibration before anything is known of the site.

``tools/fit_priors.py`` fits these constants, and docs/accuracy.md gives the method with the
figures for corpora left out of the fit.
"""

from dataclasses import replace

from stentor.backend.calibration import Prior
from stentor.encoders.registry import Model

PRIORS = {
    "campplus": Prior(
        slope=49.9,
        slope_power=0.427,
        floor=0,
        rise=0.388,
        uncentred=0.196,
        pull=0.157,
        channel=0,
        shared=0.00348,
        shared_uncentred=0.0578,
        gap_loss=0.942,
        shortness_loss=0.322,
        channel_loss=0.249,
        loudness_loss=-0.177,
        channel_doubt=0.209,
        spread=0.135,
        pairs=2000,
        targets=300,
    ),
    "fusion": Prior(
        slope=60.4,
        slope_power=1.17,
        floor=-0.128,
        rise=0.284,
        uncentred=0.253,
        pull=-0.0909,
        channel=0.182,
        shared=0.0812,
        shared_uncentred=0.194,
        gap_loss=0.837,
        shortness_loss=0.218,
        channel_loss=1.01,
        loudness_loss=-0.0117,
        channel_doubt=0.325,
        spread=0.085,
        pairs=300,
        targets=30,
    ),
    "gmm-ubm": Prior(
        slope=3.31,
        slope_power=0.972,
        floor=-1.86,
        rise=4.47,
        uncentred=3.59,
        pull=-1.24,
        channel=2.85,
        shared=1.8,
        shared_uncentred=6.05,
        gap_loss=1.19,
        shortness_loss=0.325,
        channel_loss=1.41,
        loudness_loss=0.0518,
        channel_doubt=0.983,
        spread=1.5,
        pairs=200,
        targets=20,
    ),
    "ivector": Prior(
        slope=6.76,
        slope_power=1.37,
        floor=0.305,
        rise=1.76,
        uncentred=0.808,
        pull=0.322,
        channel=0.901,
        shared=0.718,
        shared_uncentred=0.937,
        gap_loss=1.21,
        shortness_loss=0.229,
        channel_loss=1.47,
        loudness_loss=0.0463,
        channel_doubt=-0.00293,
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
