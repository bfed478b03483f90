"""The definition of CAM++: its layers and their order, in whatever arithmetic a subclass gives."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from stentor.base.arrays import Floats
from stentor.encoders.campplus.checkpoint import Weights

BLOCKS = ((12, 1), (24, 2), (16, 2))  # each dense block's layers and dilation
STRETCH = 100  # frames that share a gate
EPSILON = 1e-5
TDNN, DENSE = "xvector.tdnn.linear", "xvector.dense.linear"
DENSE_NORM = "xvector.dense.nonlinear.batchnorm"

Strides = tuple[int, int]  # over frequency and time


class Network[Tensor](ABC):
    """Names are those of the checkpoint. A norm is a batch normalisation."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights

    def forward(self, features: Tensor) -> Tensor:
        """From (batch, frames, bands) to (batch, size)."""
        return self.pool(self._trunk(self._head(self.image(features))))

    def _head(self, x: Tensor) -> Tensor:
        x = self.unit(x, "head.conv1", "head.bn1")
        for block in ("layer1.0", "layer1.1", "layer2.0", "layer2.1"):
            x = self._residual(x, f"head.{block}")
        return self.unit(x, "head.conv2", "head.bn2", strides=(2, 1))

    def _residual(self, x: Tensor, name: str) -> Tensor:
        shortcut = f"{name}.shortcut"
        strides = (2, 1) if f"{shortcut}.0.weight" in self.weights else (1, 1)
        y = self.unit(x, f"{name}.conv1", f"{name}.bn1", strides=strides)
        y = self.unit(y, f"{name}.conv2", f"{name}.bn2", relu=False)
        if strides != (1, 1):
            x = self.unit(x, f"{shortcut}.0", f"{shortcut}.1", relu=False, strides=strides)
        return self.merge(x, y, name)

    def _trunk(self, x: Tensor) -> Tensor:
        x = self.unit(x, TDNN, "xvector.tdnn.nonlinear.batchnorm", strides=(1, 2))
        for block, (layers, dilation) in enumerate(BLOCKS, 1):
            for layer in range(1, layers + 1):
                x = self._dense_layer(x, f"xvector.block{block}.tdnnd{layer}", dilation)
            transit, last = f"xvector.transit{block}", block == len(BLOCKS)
            x = self.activated(x, f"{transit}.nonlinear.batchnorm")
            norm = "xvector.out_nonlinear.batchnorm" if last else None
            x = self.unit(x, f"{transit}.linear", norm, relu=last)
        return x

    def _dense_layer(self, x: Tensor, name: str, dilation: int) -> Tensor:
        h = self.activated(x, f"{name}.nonlinear1.batchnorm")
        h = self.unit(h, f"{name}.linear1", f"{name}.nonlinear2.batchnorm")
        local = self.unit(h, f"{name}.cam_layer.linear_local", None, relu=False, dilation=dilation)
        return self.append(x, self.gated(h, local, f"{name}.cam_layer"))

    def affine(self, norm: str) -> tuple[Floats, Floats]:
        """A norm as a scale and an offset for each channel."""
        variance = self.weights[f"{norm}.running_var"]
        scale = self.weights.get(f"{norm}.weight", 1) / np.sqrt(variance + EPSILON)
        offset = self.weights.get(f"{norm}.bias", 0) - scale * self.weights[f"{norm}.running_mean"]
        return scale, offset

    def folded(self, conv: str, norm: str | None) -> tuple[Floats, Floats]:
        """A convolution and the norm after it, as a bias and a kernel over frequency and time.

        The TDNN's kernel spans the head's ten frequencies, in place of flattening them.
        """
        kernel = self.weights[f"{conv}.weight"]
        if kernel.ndim == 3:
            kernel = kernel.reshape(len(kernel), -1, 10 if conv == TDNN else 1, kernel.shape[2])
        bias = self.weights.get(f"{conv}.bias", np.zeros(len(kernel), np.float32))
        scale, offset = self.affine(norm) if norm else (np.ones_like(bias), 0 * bias)
        return kernel * scale[:, None, None, None], scale * bias + offset

    @abstractmethod
    def image(self, features: Tensor) -> Tensor:
        """The features as one channel over frequency and time."""

    @abstractmethod
    def unit(
        self,
        x: Tensor,
        conv: str,
        norm: str | None,
        *,
        relu: bool = True,
        strides: Strides = (1, 1),
        dilation: int = 1,
    ) -> Tensor:
        """A convolution, and then a norm and a ReLU. It is padded as `padding` says."""

    @abstractmethod
    def merge(self, x: Tensor, y: Tensor, name: str) -> Tensor:
        """The ReLU of a sum."""

    @abstractmethod
    def activated(self, x: Tensor, norm: str) -> Tensor:
        """The ReLU of a norm."""

    @abstractmethod
    def gated(self, h: Tensor, local: Tensor, name: str) -> Tensor:
        """Context-aware masking: h's mean overall and over a frame's stretch set `local`'s gate."""

    @abstractmethod
    def append(self, x: Tensor, grown: Tensor) -> Tensor:
        """Join the channels."""

    @abstractmethod
    def pool(self, x: Tensor) -> Tensor:
        """`DENSE` and its norm, of the mean and the unbiased deviation over time."""


def padding(kernel: Any, dilation: int) -> tuple[int, int]:
    """The zeros at each end of frequency and time. Only the head's kernels pad frequency."""
    return int(kernel.shape[2] == 3), kernel.shape[3] // 2 * dilation
