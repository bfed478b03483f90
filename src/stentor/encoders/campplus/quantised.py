"""CAM++ in 8-bit integers, for one recording.

- Every tensor is (1, frequency, time, channels) of ``uint8``. Each channel has its own step and
  origin, which are folded into the next layer's weights.
- A norm and a ReLU before a convolution are one ``Max``: relu(s·x + o) = s·max(x, -o/s) + o.
- The gate and the pooling stay in float32.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from stentor.base.arrays import Floats
from stentor.encoders.campplus.builder import INPUT, Builder
from stentor.encoders.campplus.checkpoint import BANDS, SIZE, Weights
from stentor.encoders.campplus.fast import FastNetwork
from stentor.encoders.campplus.network import TDNN, Network, Strides, padding
from stentor.encoders.campplus.ranges import Range
from stentor.encoders.session import Session

TOP, MIDDLE = 255, 128
INPUT_STEP = 12 / MIDDLE  # log energies stay within about 12 of their means
DITHERS = 4  # copies of the input, whose mean has a step so many times finer
TAP_CORRELATION, INPUT_TAP_CORRELATION = 0.5, 0.95  # between a channel's neighbouring places

LARGEST = 127
LARGEST_PAIR = 128  # times a code of 255, it still fits 16 bits
DAMPING = 0.05  # of each input's variance, since the sample is small


@dataclass(frozen=True, eq=False)
class Codes:
    """A tensor of the graph. A code means ``origin + step * code``, and `zero` pads it."""

    name: str
    step: Floats
    origin: Floats
    sample: Floats
    zero: int = 0


def quantised_graph(weights: Weights, ranges: Mapping[str, Range]) -> bytes:
    """Return the ONNX model from (1, frames, 80) to (3, 192), as `fast_graph` does."""
    network = _QuantisedNetwork(weights, ranges)
    network.forward(_uncoded(INPUT))
    return network.graph.serialise([1, "T", BANDS], [3, SIZE], {})


def _uncoded(name: str) -> Codes:
    return Codes(name, np.ones(1), np.zeros(1), np.zeros((0, 1)))


class _QuantisedNetwork(Network[Codes]):
    def __init__(self, weights: Weights, ranges: Mapping[str, Range]) -> None:
        super().__init__(weights)
        self.ranges, self.floats = ranges, FastNetwork(weights)
        self.graph = self.floats.graph

    def image(self, features: Codes) -> Codes:
        op, step = self.graph, np.full(DITHERS, INPUT_STEP)
        x = op("Unsqueeze", op("Transpose", features.name, perm=[0, 2, 1]), [3])
        x = op("Add", x, step * (np.arange(DITHERS) - (DITHERS - 1) / 2) / DITHERS)
        name = op("QuantizeLinear", x, INPUT_STEP, np.uint8(MIDDLE))
        return Codes(name, step, -MIDDLE * step, np.outer([-1, 1], np.ones(DITHERS)), MIDDLE)

    def unit(
        self,
        x: Codes,
        conv: str,
        norm: str | None,
        *,
        relu: bool = True,
        strides: Strides = (1, 1),
        dilation: int = 1,
    ) -> Codes:
        """The ReLU is the saturation at code 0."""
        kernel, bias = self.folded(conv, norm)
        if first := kernel.shape[1] == 1:
            kernel = kernel.repeat(DITHERS, axis=1) / DITHERS
        step, origin, zero = self._coding(conv, relu)
        weight_step = weight_steps(per_code := kernel * x.step[:, None, None])
        exact = per_code / weight_step[:, None, None, None]
        codes = (x.sample - x.origin) / x.step - x.zero
        correlation = INPUT_TAP_CORRELATION if first else TAP_CORRELATION
        whole = np.round(exact) if conv == TDNN else rounded(exact, codes, correlation)
        bias = bias + kernel.sum(axis=(2, 3)) @ (x.origin + x.zero * x.step) - origin - zero * step
        bias = bias / weight_step + (exact - whole).sum(axis=(2, 3)) @ codes.mean(axis=0)
        name = self.graph(
            "com.microsoft.QLinearConv",
            *(x.name, 1.0, np.uint8(x.zero)),
            *(whole.astype(np.int8), weight_step / step, np.int8(0)),
            *(1.0, np.uint8(zero), bias.round().clip(-(2**30), 2**30).astype(np.int32)),
            strides=strides,
            dilations=[1, dilation],
            pads=padding(kernel, dilation) * 2,
            channels_last=1,
        )
        return Codes(name, step, origin, self.ranges[conv].sample, zero)

    def _coding(self, name: str, relu: bool) -> tuple[Floats, Floats, int]:
        """The step, the origin and the zero of a layer's output."""
        low, high = self.ranges[name].low, self.ranges[name].high
        if name.startswith("head.") and not relu:
            # What a stage adds up needs one step for each channel, up to a factor.
            stage = name[: len("head.layer1")]
            scale = np.maximum(*(self.ranges[f"{stage}.{block}"].high for block in (0, 1)))
            least, most = np.clip([(low / scale).min(), (high / scale).max()], -1, 1)
            step, zero = scale * (most - least) / TOP, round(-least / (most - least) * TOP)
        elif name.endswith("linear_local"):  # the gate multiplies it, so 0 must be a code
            step, zero = np.maximum(high, -low) / (MIDDLE - 1), MIDDLE
        else:
            origin = 0 * low if relu else low
            return (high - origin).clip(1e-12) / TOP, origin, 0
        return step.clip(1e-12), -zero * step, zero

    def merge(self, x: Codes, y: Codes, name: str) -> Codes:
        step, origin, _ = self._coding(name, relu=False)
        terms = (fact for t in (x, y) for fact in (t.name, t.step[0] / step[0], np.uint8(t.zero)))
        added = self.graph("com.microsoft.QLinearAdd", *terms, 1.0, np.uint8(0))
        return Codes(added, step, origin, self.ranges[name].sample)

    def activated(self, x: Codes, norm: str) -> Codes:
        scale, offset = self.affine(norm)
        step = scale * x.step
        knee = -(scale * x.origin + offset) / step
        whole = knee.round().clip(0, TOP)
        name = self.graph("Max", x.name, np.where(scale > 0, whole, 0).astype(np.uint8))
        if (scale < 0).any():
            name = self.graph("Min", name, np.where(scale < 0, whole, TOP).astype(np.uint8))
        sample = np.maximum(x.sample * scale + offset, 0)
        active = (sample > 0).mean(axis=0)  # the rounded knee errs on one side; the mean must not
        return Codes(name, step, -step * (active * knee + (1 - active) * whole), sample)

    def gated(self, h: Codes, local: Codes, name: str) -> Codes:
        op, floats = self.graph, self.floats
        step, origin, _ = self._coding(name, relu=False)
        frames = op("DequantizeLinear", op("Reshape", h.name, [-1, len(h.step)]), 1.0)
        gates = floats.gates(op("Gemm", floats.context, frames), name, h.step)
        spread = op("Gemm", floats.members, op("Mul", gates, local.step / step), transA=1)
        y = op("Mul", op("DequantizeLinear", local.name, 1.0, np.uint8(MIDDLE)), spread)
        y = op("QuantizeLinear", op("Sub", y, origin / step), 1.0, np.uint8(0))
        return Codes(y, step, origin, self.ranges[name].sample)

    def append(self, x: Codes, grown: Codes) -> Codes:
        return Codes(
            self.graph("Concat", x.name, grown.name, axis=3),
            np.append(x.step, grown.step),
            np.append(x.origin, grown.origin),
            np.hstack([x.sample, grown.sample]),
        )

    def pool(self, x: Codes) -> Codes:
        op = self.graph
        values = op("Mul", op("DequantizeLinear", x.name, 1.0), x.step)
        return _uncoded(self.floats.pool(op("Transpose", values, perm=[0, 3, 1, 2])))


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
