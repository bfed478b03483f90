"""Each model's calibration before anything is known of the site.

``tools/fit_priors.py`` fits these constants, and docs/accuracy.md gives the method with the
figures for corpora left out of the fit.
"""

from dataclasses import replace

from stentor.engines.catalog import Model
from stentor.scoring.calibration import Prior

PRIORS = {
    "campplus": Prior(
        slope=47.3,
        slope_power=0.41,
        floor=0,
        rise=0.383,
        uncentred=0.192,
        pull=0.162,
        channel=0,
        shared=0.00544,
        shared_uncentred=0.0537,
        gap_loss=1,
        shortness_loss=0.306,
        channel_loss=0.239,
        loudness_loss=-0.191,
        channel_doubt=0.17,
        spread=0.135,
        pairs=2000,
        targets=300,
    ),
    "fusion": Prior(
        slope=55.6,
        slope_power=1.44,
        floor=-0.162,
        rise=0.307,
        uncentred=0.259,
        pull=-0.108,
        channel=0.0679,
        shared=0.0947,
        shared_uncentred=0.154,
        gap_loss=0.721,
        shortness_loss=0.162,
        channel_loss=0.331,
        loudness_loss=-0.0316,
        channel_doubt=0.256,
        spread=0.085,
        pairs=300,
        targets=30,
    ),
    "gmm-ubm": Prior(
        slope=3.34,
        slope_power=0.972,
        floor=-1.89,
        rise=4.56,
        uncentred=3.53,
        pull=-1.1,
        channel=2.12,
        shared=2.02,
        shared_uncentred=5.69,
        gap_loss=1.17,
        shortness_loss=0.318,
        channel_loss=1.03,
        loudness_loss=0.0381,
        channel_doubt=0.66,
        spread=1.5,
        pairs=200,
        targets=20,
    ),
    "ivector": Prior(
        slope=6.96,
        slope_power=2.97,
        floor=-1.17,
        rise=3.27,
        uncentred=0.721,
        pull=0.553,
        channel=0.0374,
        shared=0.727,
        shared_uncentred=0.583,
        gap_loss=0.602,
        shortness_loss=0.108,
        channel_loss=0.55,
        loudness_loss=0.0172,
        channel_doubt=0.407,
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
