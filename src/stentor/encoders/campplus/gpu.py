"""CAM++ in PyTorch, for a GPU: many recordings at once, in half precision.

A batch is padded to its longest piece. Every layer's output is masked, so the padding is the zeros
that a piece alone would get, and no embedding depends on the others.
"""

import threading
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from stentor.base.arrays import Floats, Ints
from stentor.base.errors import StentorError
from stentor.encoders.campplus.checkpoint import BANDS, SIZE, Weights
from stentor.encoders.campplus.network import DENSE, DENSE_NORM, STRETCH, Network, Strides, padding
from stentor.encoders.protocol import END_PERCENT

BATCH_FRAMES = 50_000  # padding included; the head then needs about 1 GB
BUCKET_RATIO = 1.5  # of a batch's longest piece to its shortest
LENGTH_STEP = 50  # frames; few distinct shapes let cuDNN reuse its plans


class TorchSession:
    """Runs the network on a PyTorch device. Threads may share it, and it pickles as its weights."""

    recordings_a_call = 256

    def __init__(self, weights: Weights, device: str, half: bool) -> None:
        if device == "cuda" and not torch.cuda.is_available():
            raise StentorError(f"cannot run on cuda: PyTorch {torch.__version__} finds no GPU")
        self._made_from = weights, device, half
        self._network = _MaskedNetwork(weights, device, torch.float16 if half else torch.float32)
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type[TorchSession], tuple[Weights, str, bool]]:
        return type(self), self._made_from

    def run_each(self, pieces: Sequence[Floats]) -> Floats:
        """The output for each of the `pieces`, of shape (frames, bands), and its two ends."""
        outputs = np.empty((len(pieces), 3, SIZE), np.float32)
        lengths = np.array([len(piece) for piece in pieces])
        for bucket in _buckets(lengths):
            frames = -(-lengths[bucket].max() // LENGTH_STEP) * LENGTH_STEP
            batch = np.zeros((len(bucket), frames, BANDS), np.float32)
            for row, i in zip(batch, bucket, strict=True):
                row[: lengths[i]] = pieces[i]
            try:
                with self._lock, torch.inference_mode():
                    outputs[bucket] = self._network.run(batch, lengths[bucket])
            except torch.OutOfMemoryError as error:
                raise StentorError("the GPU has too little free memory") from error
        return outputs


def _buckets(lengths: Ints) -> Iterator[list[int]]:
    bucket: list[int] = []
    for i in np.argsort(lengths).tolist():
        full = lengths[i] * (len(bucket) + 1) > BATCH_FRAMES
        if bucket and (full or lengths[i] > BUCKET_RATIO * lengths[bucket[0]]):
            yield bucket
            bucket = []
        bucket.append(i)
    if bucket:
        yield bucket


class _MaskedNetwork(Network[Tensor]):
    """Tensors are (batch, channels, frequency, time)."""

    def __init__(self, weights: Weights, device: str, dtype: torch.dtype) -> None:
        super().__init__(weights)
        self._device, self._dtype = device, dtype
        self._uploaded: dict[str, list[Tensor]] = {}

    def run(self, batch: Floats, lengths: Ints) -> Floats:
        frames, full = batch.shape[1], torch.as_tensor(lengths, device=self._device)[:, None]
        time = torch.arange(frames, device=self._device)
        halved = time[: frames // 2] < (full + 1) // 2
        self._masks = {m.shape[1]: m[:, None, None].to(self._dtype) for m in (time < full, halved)}
        stretch = time[: frames // 2] // STRETCH
        # (frames, stretches): who belongs to a stretch; and by piece, the weights of its context.
        self._members = functional.one_hot(stretch).to(self._dtype)
        own = halved[:, :, None] * self._members.float()
        count, place = halved.sum(1, keepdim=True), time[: frames // 2]
        end = count * END_PERCENT // 100
        parts = torch.stack([halved, place < end, halved & (place >= count - end)], 2)
        self._shares = parts / parts.sum(1, keepdim=True)  # (pieces, frames, 3)
        context = own / own.sum(1, keepdim=True).clamp(min=1) + self._shares[:, :, :1]
        self._context = context.to(self._dtype)
        features = torch.from_numpy(batch).to(self._device, self._dtype)
        return self.forward(features).cpu().numpy()

    def _constants(
        self, conv: str | None, norm: str | None, dtype: torch.dtype | None = None
    ) -> list[Tensor]:
        if (name := conv or norm or "") not in self._uploaded:
            arrays = self.folded(conv, norm) if conv else self.affine(name)
            options = {"device": self._device, "dtype": dtype or self._dtype}
            self._uploaded[name] = [torch.tensor(array, **options) for array in arrays]
        return self._uploaded[name]

    def image(self, features: Tensor) -> Tensor:
        return features.transpose(1, 2)[:, None]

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
        kernel, bias = self._constants(conv, norm)
        x = functional.conv2d(x, kernel, bias, strides, padding(kernel, dilation), (1, dilation))
        return (x.relu_() if relu else x).mul_(self._masks[x.shape[3]])

    def merge(self, x: Tensor, y: Tensor, name: str) -> Tensor:
        return y.add_(x).relu_()

    def activated(self, x: Tensor, norm: str) -> Tensor:
        scale, offset = self._constants(None, norm)
        return torch.addcmul(offset[:, None, None], x, scale[:, None, None]).relu_()

    def gated(self, h: Tensor, local: Tensor, name: str) -> Tensor:
        context = (h[:, :, 0] @ self._context)[:, :, None]
        hidden = functional.conv2d(context, *self._constants(f"{name}.linear1", None)).relu_()
        gates = functional.conv2d(hidden, *self._constants(f"{name}.linear2", None)).sigmoid_()
        return local.mul_(gates @ self._members.T)

    def append(self, x: Tensor, grown: Tensor) -> Tensor:
        return torch.cat([x, grown], 1)

    def pool(self, x: Tensor) -> Tensor:
        x, shares = x[:, :, 0].float(), self._shares
        mean = x @ shares
        variance = (x.square() @ shares - mean.square()).clamp(min=0)
        deviation = (variance / (1 - shares.amax(1, keepdim=True))).sqrt()
        kernel, bias = self._constants(DENSE, DENSE_NORM, torch.float32)
        return functional.linear(torch.cat([mean, deviation], 1).mT, kernel.flatten(1), bias)
