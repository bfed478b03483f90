"""CAM++ rearranged for speed. It computes what `plain` does, in float32, for one recording.

- Every tensor is (1, channels, frequency, time), with one frequency after the head. ONNX Runtime
  then keeps the whole network in its blocked layout, where a convolution takes its bias, sum and
  ReLU along, a batch norm after it is folded in, and one before it is a single pass.
- The gate is computed once per stretch, between two matrices that all the layers share.
"""

import numpy as np

from stentor.base.arrays import Floats
from stentor.encoders.campplus.builder import INPUT
from stentor.encoders.campplus.checkpoint import BANDS, SIZE, Weights
from stentor.encoders.campplus.plain import STRETCH, Network


def fast_graph(weights: Weights) -> bytes:
    """Return the ONNX model from (1, frames, 80) to (1, 192)."""
    network = _FastNetwork(weights)
    network.write()
    return network.graph.serialise([1, "T", BANDS], [1, SIZE], {})


class _FastNetwork(Network):
    def __init__(self, weights: Weights) -> None:
        super().__init__({name: _in_two_dimensions(name, w) for name, w in weights.items()})
        op = self.graph
        frames = op("Div", op("Add", op("Squeeze", op("Shape", INPUT, start=1, end=2)), 1), 2)
        stretches = op("Range", 0, op("Div", op("Add", frames, STRETCH - 1), STRETCH), 1)
        own = op("Div", op("Range", 0, frames, 1), STRETCH)
        # Both are (stretches, frames): who belongs to a stretch, and the weights of its context.
        self.members = op.floats(op("Equal", op("Unsqueeze", stretches, [1]), own))
        own_mean = op("Div", self.members, op("ReduceSum", self.members, [1]))
        self.context = op("Add", own_mean, op("Reciprocal", op.floats(frames)))

    def tdnn(self, x: str) -> str:
        """Span the ten remaining frequencies with the kernel, in place of flattening them."""
        kernel = self.weights["xvector.tdnn.linear.weight"].reshape(128, 32, 10, 5)
        return self.graph("Conv", x, kernel, strides=[1, 2], pads=[0, 2, 0, 2])

    def gated(self, h: str, local: str, name: str) -> str:
        op = self.graph
        context = op("Gemm", self.context, op("Reshape", h, [128, -1]), transB=1)
        hidden = op("Relu", self.dense(context, f"{name}.linear1"))
        gates = op("Sigmoid", self.dense(hidden, f"{name}.linear2"))  # (stretches, 32)
        spread = op("Unsqueeze", op("Gemm", gates, self.members, transA=1), [1])
        # A pool of one changes nothing but the layout; without it, the Concat loses the fast one.
        return op("MaxPool", op("Mul", local, spread), kernel_shape=[1, 1])

    def dense(self, x: str, name: str) -> str:
        matrix = self.weights[f"{name}.weight"].squeeze().T
        return self.graph("Gemm", x, matrix, self.weights[f"{name}.bias"])

    def pool(self, x: str) -> str:
        return super().pool(self.graph("Squeeze", x, [2]))


def _in_two_dimensions(name: str, weight: Floats) -> Floats:
    over_time = weight.ndim == 3 and not name.startswith("xvector.dense.")
    return np.expand_dims(weight, 2) if over_time else weight
