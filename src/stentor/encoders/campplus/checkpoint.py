"""Reading the makers' PyTorch checkpoint, without PyTorch and without running code from it."""

import io
import pickle
import zipfile
from collections import OrderedDict
from typing import Any

import numpy as np

from stentor.base.arrays import Floats
from stentor.base.errors import ModelError

BANDS, SIZE = 80, 192  # of the network's input and output

Weights = dict[str, Floats]


def state_dict(checkpoint: bytes) -> Weights:
    """Return the tensors of a PyTorch zip, by name."""
    with zipfile.ZipFile(io.BytesIO(checkpoint)) as archive:
        return dict(_TensorUnpickler(archive).load())


class _TensorUnpickler(pickle.Unpickler):
    """Builds dictionaries and arrays, and nothing else."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        super().__init__(io.BytesIO(archive.read("archive/data.pkl")))
        self.archive = archive

    def find_class(self, module: str, name: str) -> Any:
        allowed = {
            "collections.OrderedDict": OrderedDict,
            "torch._utils._rebuild_tensor_v2": _tensor,
            "torch.FloatStorage": "<f4",
            "torch.LongStorage": "<i8",
        }
        if f"{module}.{name}" not in allowed:
            raise ModelError(f"the checkpoint asks for {module}.{name}, which is not a tensor")
        return allowed[f"{module}.{name}"]

    def persistent_load(self, pid: Any) -> Floats:
        _, dtype, key, *_ = pid
        return np.frombuffer(self.archive.read(f"archive/data/{key}"), dtype)


def _tensor(
    storage: Floats, offset: int, shape: tuple[int, ...], strides: tuple[int, ...], *_: object
) -> Floats:
    steps = [stride * storage.itemsize for stride in strides]
    return np.ndarray(shape, storage.dtype, storage, offset * storage.itemsize, steps)
