"""Rounding a convolution's kernel (outputs, inputs, frequency, time) to 8 bits."""

import numpy as np

from stentor.base.arrays import Floats

LARGEST = 127
LARGEST_PAIR = 128  # times a code of 255, it still fits 16 bits
DAMPING = 0.05  # of each input's variance, since the sample is small


def weight_steps(kernel: Floats) -> Floats:
    """The step of each output's weights.

    An x86 processor without VNNI adds the products of two neighbouring inputs in 16 bits, and
    saturates. So each such pair's sum is held within range too, and the result is the same on all.
    """
    pairs = kernel[:, ::2] + kernel[:, 1::2]
    largest = np.maximum(*(np.abs(each).max(axis=(1, 2, 3)) for each in (kernel, pairs)))
    return largest / (LARGEST - 2) + 1e-20


def rounded(kernel: Floats, inputs: Floats, tap_correlation: float) -> Floats:
    """Round input by input, and let the rest make up for each error (Frantar and others 2022).

    `inputs` is a sample of shape (places, inputs), whose covariance says which others can.
    """
    centred = (inputs - inputs.mean(axis=0)).astype(np.float32)
    covariance = (centred.T @ centred).astype(float)
    for taps in map(np.arange, kernel.shape[2:]):
        covariance = np.kron(covariance, tap_correlation ** abs(taps[:, None] - taps))
    variances = covariance.diagonal()
    factor = np.linalg.cholesky(covariance + np.diag(DAMPING * variances + variances.mean() / 1000))
    feedback = np.ascontiguousarray((factor / factor.diagonal()).T, np.float32)
    exact = np.ascontiguousarray(kernel.reshape(len(kernel), -1).T, np.float32)
    errors = np.zeros_like(exact)
    for i in reversed(range(len(exact))):
        errors[i] = exact[i] - np.rint(exact[i] + feedback[i, i + 1 :] @ errors[i + 1 :])
    whole = np.rint(exact - errors).T.reshape(kernel.shape).clip(-LARGEST, LARGEST)
    pairs = whole[:, ::2] + whole[:, 1::2]
    whole[:, ::2] -= pairs - pairs.clip(-LARGEST_PAIR, LARGEST_PAIR)
    return whole
