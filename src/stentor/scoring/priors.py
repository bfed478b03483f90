"""Each model's calibration before anything is known of the site.

``tools/fit_priors.py`` fits these constants, and docs/accuracy.md gives the method with the
figures for corpora left out of the fit.
"""

from dataclasses import replace

from stentor.engines.catalog import Model
from stentor.scoring.calibration import Prior

PRIORS = {
    "campplus": Prior(
        slope=45.9,
        slope_power=0.419,
        floor=0,
        rise=0.382,
        uncentred=0.192,
        pull=0.163,
        channel=0,
        shared=0.00919,
        shared_uncentred=0.0557,
        gap_loss=1.02,
        shortness_loss=0.306,
        channel_loss=0.223,
        loudness_loss=-0.192,
        spread=0.135,
        pairs=2000,
        targets=300,
    ),
    "fusion": Prior(
        slope=54.6,
        slope_power=0.995,
        floor=-0.104,
        rise=0.252,
        uncentred=0.287,
        pull=-0.207,
        channel=0.164,
        shared=0.154,
        shared_uncentred=0.262,
        gap_loss=0.997,
        shortness_loss=0.234,
        channel_loss=1.31,
        loudness_loss=0.000908,
        spread=0.085,
        pairs=300,
        targets=30,
    ),
    "gmm-ubm": Prior(
        slope=3.25,
        slope_power=1,
        floor=-1.95,
        rise=4.61,
        uncentred=3.58,
        pull=-1.25,
        channel=2.86,
        shared=2.46,
        shared_uncentred=5.72,
        gap_loss=1.17,
        shortness_loss=0.316,
        channel_loss=1.5,
        loudness_loss=0.0553,
        spread=1.5,
        pairs=200,
        targets=20,
    ),
    "ivector": Prior(
        slope=6.34,
        slope_power=1,
        floor=0.515,
        rise=1.6,
        uncentred=0.741,
        pull=0.568,
        channel=0.0294,
        shared=0.836,
        shared_uncentred=0.522,
        gap_loss=1.5,
        shortness_loss=0.257,
        channel_loss=1.74,
        loudness_loss=0.051,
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
