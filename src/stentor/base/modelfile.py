"""The one format of trained models: safetensors, with JSON settings and a format version."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from stentor.base.arrays import Floats
from stentor.base.errors import ModelError
from stentor.base.files import PathLike, replacing

FORMAT_VERSION = 1


@dataclass(frozen=True)
class ModelFile:
    """The content of a model file. `kind` is the word after ``stentor train``."""

    kind: str
    settings: Mapping[str, Any]
    arrays: Mapping[str, Floats]

    def save(self, path: PathLike) -> None:
        header = {"format": FORMAT_VERSION, "kind": self.kind, "settings": self.settings}
        arrays = {name: np.ascontiguousarray(array) for name, array in self.arrays.items()}
        with replacing(path, private=False) as scratch:
            scratch.write_bytes(save(arrays, {"stentor": json.dumps(header, sort_keys=True)}))


@contextmanager
def open_model_file(path: PathLike, *kinds: str) -> Iterator[ModelFile]:
    """Read a model of one of `kinds`. Build the model inside the block.

    Raises `StentorError` if the file is missing, foreign, newer or of another kind, and also
    if the block finds settings or arrays missing or malformed.
    """
    if not Path(path).is_file():
        raise ModelError(f"{path}: no such model file")
    try:
        with safe_open(path, framework="numpy") as file:
            header = json.loads((file.metadata() or {})["stentor"])
            if header["format"] > FORMAT_VERSION:
                raise ModelError(f"{path} was written by a newer Stentor; upgrade to read it")
            if header["kind"] not in kinds:
                raise ModelError(
                    f"{path} is a model of kind {header['kind']}; this needs {' or '.join(kinds)}"
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        yield ModelFile(header["kind"], header["settings"], arrays)
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error}") from error
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ModelError(f"{path} is not a Stentor model file, or is damaged") from error
