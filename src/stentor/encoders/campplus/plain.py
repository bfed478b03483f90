"""CAM++ operator by operator, as the makers' own export has it.

This is the reference that the other graphs are checked against, and the file that sherpa-onnx's
users have.
"""

from stentor.encoders.campplus.builder import INPUT, Builder
from stentor.encoders.campplus.checkpoint import BANDS, SIZE, Weights
from stentor.encoders.campplus.network import (
    DENSE,
    DENSE_NORM,
    EPSILON,
    STRETCH,
    TDNN,
    Network,
    Strides,
)

SHERPA_METADATA = {
    "framework": "3d-speaker",
    "language": "Chinese-English",
    "sample_rate": "16000",
    "output_dim": str(SIZE),
    "normalize_samples": "1",
    "feature_normalize_type": "global-mean",
}


def plain_graph(weights: Weights) -> bytes:
    """Return the ONNX model from (batch, frames, 80) to (batch, 192)."""
    network = PlainNetwork(weights)
    network.forward(INPUT)
    return network.graph.serialise(["N", "T", BANDS], ["N", SIZE], SHERPA_METADATA)


class PlainNetwork(Network[str]):
    """Each method adds a part to `graph`, and returns the name of that part's output."""

    def __init__(self, weights: Weights) -> None:
        super().__init__(weights)
        self.graph = Builder()

    def image(self, features: str) -> str:
        return self.graph("Unsqueeze", self.graph("Transpose", features, perm=[0, 2, 1]), [1])

    def unit(
        self,
        x: str,
        conv: str,
        norm: str | None,
        *,
        relu: bool = True,
        strides: Strides = (1, 1),
        dilation: int = 1,
    ) -> str:
        if conv == TDNN:
            x = self.graph("Reshape", x, [0, 320, -1])
        x = self.conv(x, conv, strides, dilation)
        x = self.norm(x, norm) if norm else x
        return self.graph("Relu", x) if relu else x

    def merge(self, x: str, y: str, name: str) -> str:
        return self.graph("Relu", self.graph("Add", y, x))

    def activated(self, x: str, norm: str) -> str:
        return self.graph("Relu", self.norm(x, norm))

    def gated(self, h: str, local: str, name: str) -> str:
        op = self.graph
        means = op("AveragePool", h, kernel_shape=[STRETCH], strides=[STRETCH], ceil_mode=1)
        spread = op("Expand", op("Unsqueeze", means, [3]), [1, 1, 1, STRETCH])
        spread = op("Slice", op("Reshape", spread, [0, 0, -1]), [0], op("Shape", h, start=2), [2])
        context = op("Add", op("ReduceMean", h, axes=[2]), spread)
        hidden = op("Relu", self.conv(context, f"{name}.linear1"))
        return op("Mul", local, op("Sigmoid", self.conv(hidden, f"{name}.linear2")))

    def append(self, x: str, grown: str) -> str:
        return self.graph("Concat", x, grown, axis=1)

    def pool(self, x: str) -> str:
        op = self.graph
        mean = op("ReduceMean", x, axes=[2])
        offsets = op("Sub", x, mean)
        degrees = op("Sub", op.floats(op("Shape", x, start=2)), 1.0)
        deviation = op(
            "Sqrt", op("Div", op("ReduceSum", op("Mul", offsets, offsets), [2]), degrees)
        )
        x = self.conv(op("Concat", mean, deviation, axis=1), DENSE)
        return op("Squeeze", self.norm(x, DENSE_NORM), [2])

    def conv(self, x: str, name: str, strides: Strides = (1, 1), dilation: int = 1) -> str:
        kernel = self.weights[f"{name}.weight"]
        bias = [self.weights[f"{name}.bias"]] if f"{name}.bias" in self.weights else []
        taps = kernel.shape[2:]
        return self.graph(
            "Conv",
            x,
            kernel,
            *bias,
            kernel_shape=taps,
            strides=strides[-len(taps) :],
            dilations=[1] * (len(taps) - 1) + [dilation],
            pads=[length // 2 * dilation for length in taps] * 2,
        )

    def norm(self, x: str, name: str) -> str:
        mean, variance = self.weights[f"{name}.running_mean"], self.weights[f"{name}.running_var"]
        scale = self.weights.get(f"{name}.weight", mean * 0 + 1)
        shift = self.weights.get(f"{name}.bias", mean * 0)
        return self.graph("BatchNormalization", x, scale, shift, mean, variance, epsilon=EPSILON)
