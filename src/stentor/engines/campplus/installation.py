"""Installing CAM++ under `STENTOR_HOME`, and loading it from there."""

from pathlib import Path

from stentor.base.errors import StentorError
from stentor.base.files import PathLike, home, replacing
from stentor.engines.campplus.checkpoint import CHECKPOINT_NAME, read_checkpoint, state_dict
from stentor.engines.neural import NeuralEngine
from stentor.engines.session import Session


def is_installed() -> bool:
    return (_folder() / CHECKPOINT_NAME).is_file()


def install(source: PathLike | None = None) -> Path:
    """Install from the checkpoint file `source`. Returns the model's folder."""
    if source is None:
        raise StentorError("give the checkpoint with --from FILE")
    checkpoint = read_checkpoint(Path(source))
    _folder().mkdir(parents=True, exist_ok=True)
    with replacing(_folder() / CHECKPOINT_NAME) as scratch:
        scratch.write_bytes(checkpoint)
    return _folder()


def load(*, device: str = "cpu") -> NeuralEngine:
    """Return the installed engine. This writes nothing."""
    from stentor.engines.campplus.plain import SIZE, plain_graph

    if not is_installed():
        raise StentorError("campplus is not installed; run `stentor models install campplus`")
    weights = state_dict(read_checkpoint(_folder() / CHECKPOINT_NAME))
    return NeuralEngine(Session(plain_graph(weights), device), SIZE)


def _folder() -> Path:
    return home() / "models" / "campplus"
