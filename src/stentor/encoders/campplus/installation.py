"""Installing CAM++ under `STENTOR_HOME`, and loading it from there.

The model's folder holds the checkpoint and the graph built from it. The graph is standard ONNX,
tied to no processor and no version of ONNX Runtime, and the checkpoint can always rebuild it.
"""

from pathlib import Path

import numpy as np

from stentor.base.errors import StentorError
from stentor.base.files import PathLike, home, replacing
from stentor.base.progress import note
from stentor.encoders.campplus.checkpoint import (
    BANDS,
    CHECKPOINT_NAME,
    SIZE,
    read_checkpoint,
    state_dict,
)
from stentor.encoders.neural import NeuralEncoder, Recipe
from stentor.encoders.session import Session

GRAPH_NAME = "graph-1.onnx"  # count up whenever `fast_graph` changes
MIN_CHECK_COSINE = 0.99999

_ADVICE = "run `stentor models install campplus`"


def is_installed() -> bool:
    return (_folder() / CHECKPOINT_NAME).is_file()


def install(source: PathLike | None = None) -> Path:
    """Install from the checkpoint file `source`, or else from the makers' hub.

    Nothing is downloaded if the checkpoint is here already. Returns the model's folder.
    Raises `StentorError`, and leaves nothing behind, if the checkpoint is not the pinned one.
    """
    checkpoint = _kept_or_downloaded() if source is None else read_checkpoint(Path(source))
    graph = _build(checkpoint)
    folder = _folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for older in set(folder.glob("graph-*.onnx")) - {folder / GRAPH_NAME}:
            older.unlink(missing_ok=True)
    except OSError as error:
        raise StentorError(f"cannot write {folder}: {error.strerror or error}") from error
    with (  # neither file appears until both are written; the checkpoint comes last
        replacing(folder / CHECKPOINT_NAME) as new_checkpoint,
        replacing(folder / GRAPH_NAME) as new_graph,
    ):
        new_checkpoint.write_bytes(checkpoint)
        new_graph.write_bytes(graph)
    return folder


def load(*, device: str = "cpu") -> NeuralEncoder:
    """Return the installed encoder, on ``cpu`` or ``cuda``. This writes nothing."""
    if not is_installed():
        raise StentorError(f"campplus is not installed; {_ADVICE}")
    try:
        graph = (_folder() / GRAPH_NAME).read_bytes()
    except OSError:
        note(f"campplus has no graph for this version of Stentor; to start faster, {_ADVICE}")
        graph = _build(read_checkpoint(_folder() / CHECKPOINT_NAME))
    session = Session(graph, f"campplus (to repair it, {_ADVICE})", device)
    if device != "cpu":
        session.open()  # a missing device is told before any work starts
    return NeuralEncoder(session, Recipe(), SIZE)


def _folder() -> Path:
    return home() / "models" / "campplus"


def _kept_or_downloaded() -> bytes:
    try:
        return read_checkpoint(_folder() / CHECKPOINT_NAME)
    except StentorError:
        from stentor.encoders.campplus.download import download_checkpoint

        return download_checkpoint()


def _build(checkpoint: bytes) -> bytes:
    """Return the fast graph, once it has agreed with the plain one on this machine."""
    from stentor.encoders.campplus.fast import fast_graph
    from stentor.encoders.campplus.plain import plain_graph

    weights = state_dict(checkpoint)
    graphs = fast_graph(weights), plain_graph(weights)
    # Drifting features, so that the two whole stretches and the short one get different gates.
    probe = np.random.default_rng(0).normal(0, 0.3, (451, BANDS)).cumsum(axis=0)
    fast, plain = (
        NeuralEncoder(Session(graph, "campplus"), Recipe(), SIZE).embed_features(probe)
        for graph in graphs
    )
    if fast @ plain < MIN_CHECK_COSINE:
        raise StentorError(
            f"campplus failed its self-check (cosine {fast @ plain:.5f}); try another ONNX Runtime"
        )
    return graphs[0]
