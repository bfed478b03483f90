"""Speaker encoders from ONNX files: WeSpeaker's, and those made for sherpa-onnx."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from stentor.audio.spectrum import RATE
from stentor.base.errors import ModelError
from stentor.base.files import PathLike
from stentor.encoders.neural import NeuralEncoder, Recipe
from stentor.encoders.protocol import Encoder
from stentor.encoders.session import Session

PCM_SCALE = 32_768
MAX_FILE_BYTES = 2**31  # protobuf's own limit
SHERPA_FRAMEWORKS = ("wespeaker", "3d-speaker")
SHERPA_HIGH_HZ = 7_600
WESPEAKER = Recipe(window="hamming", scale=PCM_SCALE)


def load_onnx(path: PathLike, *, device: str = "cpu") -> NeuralEncoder:
    """Return the encoder in an ONNX file, on ``cpu`` or ``cuda``.

    A WeSpeaker network gets the filterbank that it was trained on, also where the file was made
    for sherpa-onnx, which gives it another.

    Raises `StentorError` if the file does not tell its filterbank, keeps weights in other
    files, or does not turn (1, frames, bands) into one vector.
    """
    graph, model = _read(Path(path))
    recipe = _recipe(path, model)
    session = Session(graph, str(path), device)
    rng = np.random.default_rng(0)
    short, long = (
        np.asarray(session.run(rng.normal(size=(1, frames, recipe.bands)))) for frames in (50, 73)
    )
    if short.shape != long.shape or short.squeeze().ndim != 1 or short.dtype.kind != "f":
        raise ModelError(f"{path} is not a speaker encoder: it gives no single vector")
    wespeaker = any((p.key, p.value) == ("framework", "wespeaker") for p in model.metadata_props)
    return NeuralEncoder(session, WESPEAKER if wespeaker else recipe, short.size)


def with_stated_filterbank(encoder: Encoder, path: PathLike) -> NeuralEncoder:
    """The encoder of an ONNX file, with the filterbank that the file's metadata states."""
    assert isinstance(encoder, NeuralEncoder)
    return NeuralEncoder(encoder.session, _recipe(path, _read(Path(path))[1]), encoder.size)


def _read(path: Path) -> tuple[bytes, Any]:
    import onnx

    try:
        if not path.is_file():
            raise ModelError(f"{path}: no such model file")
        if path.stat().st_size >= MAX_FILE_BYTES:
            raise ModelError(f"{path} is not an ONNX file: those are under 2 GB")
        graph = path.read_bytes()
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror or error}") from error
    try:
        model = onnx.load_model_from_string(graph)
    except Exception as error:  # which one depends on protobuf's back end
        raise ModelError(f"{path} is not an ONNX file, or is damaged") from error
    tensors = (part for part in _parts(model) if isinstance(part, onnx.TensorProto))
    if any(tensor.data_location or tensor.external_data for tensor in tensors):
        raise ModelError(f"{path} keeps weights in other files; export it as one file")
    return graph, model


def _parts(message: Any) -> Iterator[Any]:
    """Yield a protobuf message and all within it: subgraphs, attributes and functions too."""
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for child in [value] if hasattr(value, "ListFields") else value:
                yield from _parts(child)


def _recipe(path: PathLike, model: Any) -> Recipe:
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    constants = {tensor.name for tensor in model.graph.initializer}
    inputs = {
        entry.name: [axis.dim_value for axis in entry.type.tensor_type.shape.dim]
        for entry in model.graph.input
        if entry.name not in constants
    }
    names = [*inputs, *(entry.name for entry in model.graph.output)]
    if "framework" in metadata:
        recipe = _sherpa_recipe(path, metadata)
    elif names == ["feats", "embs"]:
        recipe = WESPEAKER
    else:
        raise ModelError(
            f"cannot tell what filterbank {path} needs: it has neither sherpa-onnx's metadata "
            "nor WeSpeaker's input 'feats' and output 'embs'"
        )
    if [shape[2:] for shape in inputs.values()] not in ([[recipe.bands]], [[0]]):
        raise ModelError(f"{path} does not take one input of (batch, frames, {recipe.bands})")
    return recipe


def _sherpa_recipe(path: PathLike, metadata: Mapping[str, str]) -> Recipe:
    """The filterbank that sherpa-onnx itself gives such a file."""

    def setting(key: str, *known: str) -> str:
        value = metadata.get(key, "")
        if value not in known:
            choices = " or ".join(map(repr, known))
            raise ModelError(f"{path} has {key} {value!r} in its metadata; Stentor needs {choices}")
        return value

    setting("framework", *SHERPA_FRAMEWORKS)
    setting("sample_rate", str(RATE))
    return Recipe(
        high_hz=SHERPA_HIGH_HZ,
        scale=1 if setting("normalize_samples", "0", "1") == "1" else PCM_SCALE,
        snip_edges=False,
        remove_mean=bool(setting("feature_normalize_type", "", "global-mean")),
    )
