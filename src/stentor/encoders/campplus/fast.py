"""CAM++ rearranged for speed. It computes what `plain` does, in float32, for one recording.

- Every tensor is (1, channels, frequency, time), with one frequency after the head. ONNX Runtime
  then keeps the whole network in its blocked layout, where a convolution takes its bias, sum and
  ReLU along, and a batch norm before it is a single pass.
- The gate is computed once per stretch, between two matrices that all the layers share.
- The two ends are pooled apart as well, which gives their embeddings at almost no cost.
"""

import numpy as np

from stentor.base.arrays import Floats
from stentor.encoders.campplus.builder import INPUT
from stentor.encoders.campplus.checkpoint import BANDS, SIZE, Weights
from stentor.encoders.campplus.network import STRETCH, Strides, padding
from stentor.encoders.campplus.plain import PlainNetwork
from stentor.encoders.protocol import END_PERCENT


def fast_graph(weights: Weights) -> bytes:
    """Return the ONNX model from (1, frames, 80) to (3, 192): the whole, and its two ends."""
    network = FastNetwork(weights)
    network.forward(INPUT)
    return network.graph.serialise([1, "T", BANDS], [3, SIZE], {})


class FastNetwork(PlainNetwork):
    def __init__(self, weights: Weights) -> None:
        super().__init__(weights)
        op = self.graph
        frames = op("Div", op("Add", op("Squeeze", op("Shape", INPUT, start=1, end=2)), 1), 2)
        stretches = op("Range", 0, op("Div", op("Add", frames, STRETCH - 1), STRETCH), 1)
        own = op("Div", op("Range", 0, frames, 1), STRETCH)
        # Both are (stretches, frames): who belongs to a stretch, and the weights of its context.
        self.members = op.floats(op("Equal", op("Unsqueeze", stretches, [1]), own))
        own_mean = op("Div", self.members, op("ReduceSum", self.members, [1]))
        self.context = op("Add", own_mean, op("Reciprocal", op.floats(frames)))
        self._end = op("Div", op("Mul", frames, [END_PERCENT]), 100)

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
        kernel, bias = self.folded(conv, norm)
        pads = padding(kernel, dilation) * 2
        x = self.graph("Conv", x, kernel, bias, strides=strides, dilations=[1, dilation], pads=pads)
        return self.graph("Relu", x) if relu else x

    def gated(self, h: str, local: str, name: str) -> str:
        op = self.graph
        context = op("Gemm", self.context, op("Reshape", h, [128, -1]), transB=1)
        spread = op("Unsqueeze", op("Gemm", self.gates(context, name), self.members, transA=1), [1])
        # A pool of one changes nothing but the layout; without it, the Concat loses the fast one.
        return op("MaxPool", op("Mul", local, spread), kernel_shape=[1, 1])

    def gates(self, context: str, name: str, scale: Floats | float = 1) -> str:
        """From (stretches, 128), in units of `scale`, to (stretches, 32)."""
        op = self.graph
        first, second = (self.folded(f"{name}.linear{n}", None) for n in (1, 2))
        hidden = op("Relu", op("Gemm", context, (first[0].squeeze() * scale).T, first[1]))
        return op("Sigmoid", op("Gemm", hidden, second[0].squeeze().T, second[1]))

    def pool(self, x: str) -> str:
        op, x = self.graph, self.graph("Squeeze", x, [2])
        first = op("Slice", x, [0], self._end, [2])
        last = op("Slice", x, op("Neg", self._end), [np.iinfo(np.int64).max], [2])
        return op("Concat", *map(super().pool, (x, first, last)), axis=0)
