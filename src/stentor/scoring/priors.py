"""Each model's calibration before anything is known of the site.

``tools/fit_priors.py`` fits these constants, and docs/accuracy.md gives the method with the
figures for corpora left out of the fit.
"""

from dataclasses import replace

from stentor.engines.catalog import Model
from stentor.scoring.calibration import Prior

PRIORS = {
    "campplus": Prior(45, 0.6, 0, 0.42, 0.14, 0.3, 0, 0.95, 0.3, 0.27, -0.18, 0.135, 2000, 300),
    "fusion": Prior(45, 0.6, 0, 0.2, 0.14, 0.3, 0, 0.95, 0.3, 0.27, -0.18, 0.085, 300, 30),
    "gmm-ubm": Prior(2, 0.6, 0, 3, 2, 3, 0, 0.95, 0.3, 0.27, -0.18, 1.5, 200, 20),
    "ivector": Prior(2, 0.6, 0, 2, 1, 1, 0, 0.95, 0.3, 0.27, -0.18, 1.1, 200, 20),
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
    prior, mean, unit = (
        PRIORS[model.family],
        model.scale.get("mean", 0),
        model.scale.get("spread", 1),
    )
    lengths = ("rise", "uncentred", "pull", "channel", "spread")
    scaled = {name: getattr(prior, name) * unit for name in lengths}
    return replace(prior, slope=prior.slope / unit, floor=mean + prior.floor * unit, **scaled)
