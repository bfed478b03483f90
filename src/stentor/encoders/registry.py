"""The registry of models: finding one by its name or path, listing them, and installing one."""

import hashlib
import importlib
import os
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from stentor.base.display import Result, Results
from stentor.base.errors import ModelError, OptionError, OutputError, StentorError
from stentor.base.files import PathLike, replacing
from stentor.base.modelfile import open_model_file
from stentor.base.progress import note
from stentor.encoders.cards import Card, cards
from stentor.encoders.protocol import Encoder

NAMED = {card.name: card for card in cards().values() if card.name}  # the best encoder first
ENCODERS = [name for name, card in NAMED.items() if card.calibration]
SHIPPED_MODEL = next(name for name, card in NAMED.items() if card.file)


@dataclass(frozen=True, eq=False)
class Model(Result):
    """An encoder, its identity and its card.

    `name` is a registered name or an absolute path, and `digest` the SHA-256 of the weights.
    `scale` holds the mean and spread of a trained model's impostor scores.
    """

    name: str
    digest: str
    card: Card = field(repr=False)
    encoder: Encoder = field(repr=False)
    scale: Mapping[str, float] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class ModelStatus(Result):
    name: str
    installed: bool
    default: bool
    summary: str


ModelLike = PathLike | Model


def load_model(
    model: ModelLike | None = None, *, device: str = "cpu", precision: str = "auto"
) -> Model:
    """Load a model by name or path. The default is the best one that is installed.

    Load it once and pass it on, to save a tenth of a second on each call. `precision` is ``float``,
    or ``auto`` for the fastest arithmetic that is known to be exact enough on this machine.
    """
    if precision not in ("auto", "float"):
        raise OptionError(f"there is no precision {precision!r}; choose auto or float")
    if isinstance(model, Model):
        if precision == "auto" or not model.encoder.reduced:
            return model
        model = model.name
    name, best = _default() if model is None else os.fspath(model), ENCODERS[0]
    if model is None and name != best:
        note(f"using the {name} model; `stentor models install {best}` gives a far better one")
    card = NAMED.get(name)
    if card and name not in ENCODERS:
        raise ModelError(f"{name} makes no voiceprints; once installed, it is used unasked")
    if card and card.download:
        if not card.path.is_file():
            raise ModelError(
                f"{name} is not installed; run `stentor models install {name}`",
                "model-not-installed",
                model=name,
            )
        return Model(name, card.download.sha256, card, _builder(card).load(card, device, precision))
    path = card.path if card else Path(name).absolute()
    if not path.is_file():
        raise ModelError(f"there is no model {name}; choose {', '.join(ENCODERS)} or a model file")
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if path.suffix.lower() == ".onnx":
        from stentor.encoders.onnx_file import load_onnx

        return Model(str(path), digest, cards()["onnx"], load_onnx(path, device=device))
    if device != "cpu":
        raise OptionError(f"{name} is a statistical model, which runs only on the cpu")
    return _load_statistical(name if card else str(path), path, digest)


def _load_statistical(name: str, path: Path, digest: str) -> Model:
    from stentor.encoders import fusion, gmm_ubm, ivector

    readers = {
        gmm_ubm.KIND: gmm_ubm.GmmUbm.from_file,
        ivector.KIND: ivector.IVector.from_file,
        fusion.KIND: fusion.Fusion.from_file,
    }
    with open_model_file(path, *readers) as file:
        scale = {key: float(value) for key, value in file.settings.get("scale", {}).items()}
        return Model(name, digest, cards()[file.kind], readers[file.kind](file), scale)


def list_models() -> Results[ModelStatus]:
    """The models that have a name, and which of them a new store would take."""
    return Results(
        ModelStatus(name, card.path.is_file(), name == _default(), card.summary)
        for name, card in NAMED.items()
    )


def install_model(name: str, *, source: PathLike | None = None) -> Path:
    """Download a model, or take it from the file `source`. Returns the folder that keeps it.

    Nothing is downloaded if its file is there already. Raises `StentorError`, and leaves nothing
    behind, if the file is not the pinned one.
    """
    if name not in NAMED:
        choices = " or ".join(each for each, card in NAMED.items() if card.download)
        raise ModelError(f"there is no model {name} to install; choose {choices}")
    card = NAMED[name]
    if not card.download:
        raise ModelError(f"{name} comes with Stentor, and needs no installing")
    try:
        content = card.download.read(card.path if source is None else Path(source))
    except StentorError:
        if source is not None:
            raise
        content = card.download.fetch()
    files = {card.download.file: content}
    if name in ENCODERS:
        files |= _builder(card).build(content)
    try:
        card.folder.mkdir(parents=True, exist_ok=True)
        for outdated in card.folder.glob("graph-*.onnx"):
            if outdated.name not in files:
                outdated.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"cannot write {card.folder}: {error.strerror or error}") from error
    with ExitStack() as written:  # no file appears until all are written; the download comes last
        for file, part in files.items():
            written.enter_context(replacing(card.folder / file, private=False)).write_bytes(part)
    return card.folder


def _default() -> str:
    return next(name for name in ENCODERS if NAMED[name].path.is_file())


def _builder(card: Card) -> ModuleType:
    """The package that can `build` a download's graphs, and `load` them."""
    return importlib.import_module(f"stentor.encoders.{card.kind}")
