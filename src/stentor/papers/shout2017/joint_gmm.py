"""Section 2.2, equations 6 and 7: regression by a joint-density GMM."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stentor.base.arrays import Floats

RIDGE = 0.01  # of each value's variance, added to every component's


@dataclass(frozen=True, eq=False)
class JointGmm:
    """Equation 6: a mixture over [z, y], where z is the first `inputs` values.

    `weights` has shape (J,), `means` (J, D) and `covariances` (J, D, D).
    """

    weights: Floats
    means: Floats
    covariances: Floats
    inputs: int

    def predict(self, z: Floats) -> Floats:
        """Equation 7: the MMSE estimate of y, shape (frames, D − inputs), given z."""
        whiten, regression, log_priors = self._conditional
        offsets = z - self.means[:, None, : self.inputs]  # (J, frames, inputs)
        joint = log_priors[:, None] - ((offsets @ whiten) ** 2).sum(axis=2) / 2
        posteriors = np.exp(joint - joint.max(axis=0))
        estimates = self.means[:, None, self.inputs :] + offsets @ regression
        return np.einsum("jt,jtd->td", posteriors / posteriors.sum(axis=0), estimates)

    @cached_property
    def _conditional(self) -> tuple[Floats, Floats, Floats]:
        """What whitens z, Bᵀ, and each component's log density at its own mean.

        B = Σyz Σzz⁻¹. The paper prints Σyy⁻¹ Σyz, which has the same shape but is a misprint.
        """
        zz = self.covariances[:, : self.inputs, : self.inputs]
        zy = self.covariances[:, : self.inputs, self.inputs :]
        root = np.linalg.cholesky(zz)
        log_priors = np.log(self.weights) - np.log(root.diagonal(axis1=1, axis2=2)).sum(axis=1)
        return np.linalg.inv(root).mT, np.linalg.solve(zz, zy), log_priors


def fit_joint_gmm(z: Floats, y: Floats, components: int, *, seed: int = 0) -> JointGmm:
    """Fit full covariances by EM to the rows of `z` (frames, inputs) and `y` (frames, outputs)."""
    from sklearn.mixture import GaussianMixture

    joint = np.hstack([z, y], dtype=float)
    centre, scale = joint.mean(axis=0), joint.std(axis=0) + 1e-6
    mixture = GaussianMixture(components, reg_covar=RIDGE, tol=1e-2, random_state=seed % 2**32)
    mixture.fit((joint - centre) / scale)
    covariances = mixture.covariances_ * np.outer(scale, scale)
    return JointGmm(mixture.weights_, mixture.means_ * scale + centre, covariances, z.shape[1])
