import numpy as np
import pytest
from scipy.stats import multivariate_normal

from stentor.papers.shout2017.joint_gmm import JointGmm, fit_joint_gmm


def test_the_prediction_is_the_conditional_mean_by_numerical_integration():
    random = np.random.default_rng(0)
    roots = random.normal(size=(2, 3, 3))
    gmm = JointGmm(
        np.array([0.3, 0.7]), random.normal(size=(2, 3)), roots @ roots.mT + np.eye(3), 2
    )
    z, y = np.array([0.4, -1.0]), np.linspace(-30, 30, 6001)
    points = np.column_stack([np.tile(z, (len(y), 1)), y])
    parts = zip(gmm.weights, gmm.means, gmm.covariances, strict=True)
    density = sum(w * multivariate_normal(mean, cov).pdf(points) for w, mean, cov in parts)
    assert gmm.predict(z[None])[0, 0] == pytest.approx(density @ y / density.sum())


def test_a_planted_piecewise_linear_map_is_learned():
    random = np.random.default_rng(1)
    side = random.choice([-1, 1], (2000, 1))
    z = random.normal(size=(2000, 3)) + 4 * side
    y = side * (z @ random.normal(size=(3, 2)))
    gmm = fit_joint_gmm(z[:1500], y[:1500] + 0.05 * random.normal(size=(1500, 2)), 2)
    assert (gmm.predict(z[1500:]) - y[1500:]).std() < 0.2 * y.std(axis=0).mean()
    assert np.isfinite(gmm.predict(np.full((1, 3), 1e4))).all()
