"""CAM++'s graph: building it from the checkpoint, and loading it from the model's folder.

The graph is standard ONNX, tied to no processor and no version of ONNX Runtime, and the
checkpoint beside it can always rebuild it.
"""

import numpy as np

from stentor.base.errors import StentorError
from stentor.base.progress import note
from stentor.encoders.campplus.checkpoint import BANDS, SIZE, state_dict
from stentor.encoders.cards import Card
from stentor.encoders.neural import NeuralEncoder, Recipe
from stentor.encoders.session import Session

GRAPH_NAME = "graph-1.onnx"  # count up whenever `fast_graph` changes
MIN_CHECK_COSINE = 0.99999


def load(card: Card, device: str = "cpu") -> NeuralEncoder:
    """Return the installed encoder, on ``cpu`` or ``cuda``. This writes nothing."""
    assert card.download
    advice = f"run `stentor models install {card.name}`"
    try:
        graph = (card.folder / GRAPH_NAME).read_bytes()
    except OSError:
        note(f"{card.name} has no graph for this version of Stentor; to start faster, {advice}")
        graph = build(card.download.read(card.path))[GRAPH_NAME]
    session = Session(graph, f"{card.name} (to repair it, {advice})", device)
    if device != "cpu":
        session.open()  # a missing device is told before any work starts
    return NeuralEncoder(session, Recipe(**card.filterbank), SIZE)


def build(checkpoint: bytes) -> dict[str, bytes]:
    """Return the fast graph by its file's name, once it agrees with the plain one here."""
    from stentor.encoders.campplus.fast import fast_graph
    from stentor.encoders.campplus.plain import plain_graph

    weights = state_dict(checkpoint)
    graphs = fast_graph(weights), plain_graph(weights)
    # Drifting features, so that the two whole stretches and the short one get different gates.
    probe = np.random.default_rng(0).normal(0, 0.3, (451, BANDS)).cumsum(axis=0)
    fast, plain = (
        NeuralEncoder(Session(graph, "CAM++"), Recipe(), SIZE).embed([probe])[0] for graph in graphs
    )
    if fast @ plain < MIN_CHECK_COSINE:
        raise StentorError(
            f"CAM++ failed its self-check (cosine {fast @ plain:.5f}); try another ONNX Runtime"
        )
    return {GRAPH_NAME: graphs[0]}
