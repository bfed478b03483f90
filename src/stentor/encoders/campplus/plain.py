"""CAM++ operator by operator, as the makers' own export has it.

This is the definition of the network: the reference that the fast graph is checked against, and
the file that sherpa-onnx's users have.
"""

from collections.abc import Sequence

from stentor.encoders.campplus.builder import INPUT, Builder
from stentor.encoders.campplus.checkpoint import BANDS, SIZE, Weights

BLOCKS = ((12, 1), (24, 2), (16, 2))  # each dense block's layers and dilation
STRETCH = 100  # frames that share a gate
EPSILON = 1e-5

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
    network = Network(weights)
    network.write()
    return network.graph.serialise(["N", "T", BANDS], ["N", SIZE], SHERPA_METADATA)


class Network:
    """Each method adds a part to `graph`, and returns the name of that part's output."""

    def __init__(self, weights: Weights) -> None:
        self.weights, self.graph = weights, Builder()

    def write(self) -> None:
        self.pool(self.trunk(self.head(INPUT)))

    def head(self, x: str) -> str:
        op = self.graph
        x = op("Unsqueeze", op("Transpose", x, perm=[0, 2, 1]), [1])
        x = op("Relu", self.norm(self.conv(x, "head.conv1"), "head.bn1"))
        for block in ("layer1.0", "layer1.1", "layer2.0", "layer2.1"):
            x = self.residual(x, f"head.{block}")
        return op("Relu", self.norm(self.conv(x, "head.conv2", strides=(2, 1)), "head.bn2"))

    def residual(self, x: str, name: str) -> str:
        op = self.graph
        strides = (2, 1) if f"{name}.shortcut.0.weight" in self.weights else (1, 1)
        y = op("Relu", self.norm(self.conv(x, f"{name}.conv1", strides=strides), f"{name}.bn1"))
        y = self.norm(self.conv(y, f"{name}.conv2"), f"{name}.bn2")
        if strides != (1, 1):
            x = self.norm(self.conv(x, f"{name}.shortcut.0", strides=strides), f"{name}.shortcut.1")
        return op("Relu", op("Add", y, x))

    def trunk(self, x: str) -> str:
        x = self.nonlinear(self.tdnn(x), "xvector.tdnn.nonlinear")
        for block, (layers, dilation) in enumerate(BLOCKS, 1):
            for layer in range(1, layers + 1):
                grown = self.layer(x, f"xvector.block{block}.tdnnd{layer}", dilation)
                x = self.graph("Concat", x, grown, axis=1)
            transit = f"xvector.transit{block}"
            x = self.conv(self.nonlinear(x, f"{transit}.nonlinear"), f"{transit}.linear")
        return self.nonlinear(x, "xvector.out_nonlinear")

    def tdnn(self, x: str) -> str:
        flat = self.graph("Reshape", x, [0, 320, -1])
        return self.conv(flat, "xvector.tdnn.linear", strides=(2,))

    def layer(self, x: str, name: str, dilation: int) -> str:
        h = self.conv(self.nonlinear(x, f"{name}.nonlinear1"), f"{name}.linear1")
        h = self.nonlinear(h, f"{name}.nonlinear2")
        local = self.conv(h, f"{name}.cam_layer.linear_local", dilation=dilation)
        return self.gated(h, local, f"{name}.cam_layer")

    def gated(self, h: str, local: str, name: str) -> str:
        """Context-aware masking: h's mean overall and over a frame's stretch set its gate."""
        op = self.graph
        means = op("AveragePool", h, kernel_shape=[STRETCH], strides=[STRETCH], ceil_mode=1)
        spread = op("Expand", op("Unsqueeze", means, [3]), [1, 1, 1, STRETCH])
        spread = op("Slice", op("Reshape", spread, [0, 0, -1]), [0], op("Shape", h, start=2), [2])
        context = op("Add", op("ReduceMean", h, axes=[2]), spread)
        hidden = op("Relu", self.conv(context, f"{name}.linear1"))
        return op("Mul", local, op("Sigmoid", self.conv(hidden, f"{name}.linear2")))

    def pool(self, x: str) -> str:
        op = self.graph
        mean = op("ReduceMean", x, axes=[2])
        offsets = op("Sub", x, mean)
        degrees = op("Sub", op.floats(op("Shape", x, start=2)), 1.0)
        deviation = op(
            "Sqrt", op("Div", op("ReduceSum", op("Mul", offsets, offsets), [2]), degrees)
        )
        x = self.conv(op("Concat", mean, deviation, axis=1), "xvector.dense.linear")
        return op("Squeeze", self.norm(x, "xvector.dense.nonlinear.batchnorm"), [2])

    def conv(self, x: str, name: str, *, strides: Sequence[int] = (), dilation: int = 1) -> str:
        kernel = self.weights[f"{name}.weight"]
        bias = [self.weights[f"{name}.bias"]] if f"{name}.bias" in self.weights else []
        taps = kernel.shape[2:]
        return self.graph(
            "Conv",
            x,
            kernel,
            *bias,
            kernel_shape=taps,
            strides=strides or [1] * len(taps),
            dilations=[1] * (len(taps) - 1) + [dilation],
            pads=[length // 2 * dilation for length in taps] * 2,
        )

    def norm(self, x: str, name: str) -> str:
        mean, variance = self.weights[f"{name}.running_mean"], self.weights[f"{name}.running_var"]
        scale = self.weights.get(f"{name}.weight", mean * 0 + 1)
        shift = self.weights.get(f"{name}.bias", mean * 0)
        return self.graph("BatchNormalization", x, scale, shift, mean, variance, epsilon=EPSILON)

    def nonlinear(self, x: str, name: str) -> str:
        return self.graph("Relu", self.norm(x, f"{name}.batchnorm"))
