"""Rounding a convolution's kernel (outputs, inputs, frequency, time) to 8 bits."""

from functools import cache

import numpy as np

from stentor.base.arrays import Floats
from stentor.encoders.campplus.builder import INPUT, Builder
from stentor.encoders.session import Session

LARGEST = 127
LARGEST_PAIR = 128  # times a code of 255, it still fits 16 bits
DAMPING = 0.05  # of each input's variance, since the sample is small


@cache
def saturates() -> bool:
    """Whether ONNX Runtime adds two neighbouring inputs' products in 16 bits here.

    It does on x86 processors without VNNI, and each such pair must then be held within range.
    """
    op, inputs = Builder(), 64
    codes = op("QuantizeLinear", INPUT, 1.0, np.uint8(0))
    weights = np.full((inputs, inputs), LARGEST, np.int8)
    op.floats(op("MatMulInteger", codes, weights))
    session = Session(op.serialise([inputs, inputs], [inputs, inputs], {}), "a product")
    return bool((session.run(np.full(weights.shape, 255.0)) != inputs * 255 * LARGEST).any())


def weight_steps(kernel: Floats) -> Floats:
    """The step of each output's weights."""
    bounded = (kernel, kernel[:, ::2] + kernel[:, 1::2]) if saturates() else (kernel,)
    largest = np.max([np.abs(each).max(axis=(1, 2, 3)) for each in bounded], axis=0)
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
    if saturates():
        pairs = whole[:, ::2] + whole[:, 1::2]
        whole[:, ::2] -= pairs - pairs.clip(-LARGEST_PAIR, LARGEST_PAIR)
    return whole
