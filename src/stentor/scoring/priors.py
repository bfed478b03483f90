"""Each model's calibration before anything is known of the site.

``tools/fit_priors.py`` fits these constants, and docs/accuracy.md gives the method with the
figures for corpora left out of the fit.
"""

from dataclasses import replace

from stentor.engines.catalog import Model
from stentor.scoring.calibration import Prior

PRIORS = {
    "campplus": Prior(
        slope=43.5,
        slope_power=0.445,
        floor=0,
        rise=0.384,
        uncentred=0.189,
        pull=0.135,
        channel=0,
        shared=0,
        shared_uncentred=0,
        gap_loss=1.03,
        shortness_loss=0.361,
        channel_loss=0.261,
        loudness_loss=-0.199,
        spread=0.135,
        pairs=2000,
        targets=300,
    ),
    "fusion": Prior(
        slope=52.2,
        slope_power=0.756,
        floor=-0.0876,
        rise=0.246,
        uncentred=0.222,
        pull=-0.148,
        channel=0.101,
        shared=0,
        shared_uncentred=0,
        gap_loss=1.13,
        shortness_loss=0.257,
        channel_loss=0.756,
        loudness_loss=-0.107,
        spread=0.085,
        pairs=300,
        targets=30,
    ),
    "gmm-ubm": Prior(
        slope=3.12,
        slope_power=0.927,
        floor=-1.88,
        rise=4.69,
        uncentred=2.88,
        pull=-0.346,
        channel=1.84,
        shared=0,
        shared_uncentred=0,
        gap_loss=1.22,
        shortness_loss=0.32,
        channel_loss=0.747,
        loudness_loss=-0.00312,
        spread=1.5,
        pairs=200,
        targets=20,
    ),
    "ivector": Prior(
        slope=3,
        slope_power=1,
        floor=-1.53,
        rise=3.66,
        uncentred=0.628,
        pull=0.638,
        channel=-0.341,
        shared=0,
        shared_uncentred=0,
        gap_loss=0.543,
        shortness_loss=0.101,
        channel_loss=0.365,
        loudness_loss=0.0102,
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
