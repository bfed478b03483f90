"""Finding a model by its name or path."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from stentor.base.errors import StentorError
from stentor.base.files import SHIPPED, PathLike
from stentor.base.modelfile import open_model_file
from stentor.base.progress import note
from stentor.encoders import campplus
from stentor.encoders.protocol import Encoder

BUILTIN_FILE = SHIPPED / "builtin.safetensors"
SUMMARIES = {
    "campplus": "CAM++ neural encoder; by far the more accurate",
    "builtin": "GMM-UBM and i-vectors; needs no download",
}


@dataclass(frozen=True, eq=False)
class Model:
    """An encoder and its identity.

    `name` is ``campplus``, ``builtin`` or an absolute path, and `digest` the SHA-256 of the
    weights. `family` chooses the calibration's prior, and `scale` fits it to a trained model.
    """

    name: str
    digest: str
    family: str
    encoder: Encoder
    scale: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class ModelStatus:
    name: str
    installed: bool
    default: bool
    summary: str


ModelLike = PathLike | Model


def load_model(model: ModelLike | None = None, *, device: str = "cpu") -> Model:
    """Load a model by name or path. The default is ``campplus`` if installed, else ``builtin``.

    Load it once and pass it on, to save a tenth of a second on each call.
    """
    if isinstance(model, Model):
        return model
    name = default_name() if model is None else os.fspath(model)
    if model is None and name == "builtin":
        note("using the builtin model; `stentor models install campplus` gives a far better one")
    if name == "campplus":
        return Model(name, campplus.CHECKPOINT_SHA256, name, campplus.load(device=device))
    path = BUILTIN_FILE if name == "builtin" else Path(name).absolute()
    if not path.is_file():
        raise StentorError(f"there is no model {name}; choose campplus, builtin or a model file")
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if path.suffix.lower() == ".onnx":
        from stentor.encoders.onnx_file import load_onnx

        return Model(str(path), digest, "onnx", load_onnx(path, device=device))
    if device != "cpu":
        raise StentorError(f"{name} is a statistical model, which runs only with --device cpu")
    return _load_statistical(name if name == "builtin" else str(path), path, digest)


def _load_statistical(name: str, path: Path, digest: str) -> Model:
    from stentor.encoders import fusion, gmm_ubm, ivector

    readers = {
        gmm_ubm.KIND: gmm_ubm.GmmUbm.from_file,
        ivector.KIND: ivector.IVector.from_file,
        fusion.KIND: fusion.Fusion.from_file,
    }
    with open_model_file(path, *readers) as file:
        scale = {key: float(value) for key, value in file.settings.get("scale", {}).items()}
        return Model(name, digest, file.kind, readers[file.kind](file), scale)


def default_name() -> str:
    return "campplus" if campplus.is_installed() else "builtin"


def list_models() -> list[ModelStatus]:
    """The models that have a name, and which of them a new store would take."""
    return [
        ModelStatus(
            name, name == "builtin" or campplus.is_installed(), name == default_name(), text
        )
        for name, text in SUMMARIES.items()
    ]


def install_model(name: str, *, source: PathLike | None = None) -> Path:
    """Download a model, or take it from the file `source`. Returns where it is kept."""
    if name == "builtin":
        raise StentorError("builtin comes with Stentor, and needs no installing")
    if name != "campplus":
        raise StentorError(f"there is no model {name} to install; the choice is campplus")
    return campplus.install(source)
