"""CAM++'s graphs: building them from the checkpoint, and choosing one from the model's folder.

The float graph is standard ONNX, tied to no processor and no version of ONNX Runtime. The 8-bit
graph is the default only where it was found to be both exact enough and faster, so its file is
named after that processor and version. The checkpoint beside them can always rebuild both.
"""

import hashlib
import platform
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from stentor.base.arrays import Floats
from stentor.base.errors import ModelError, StentorError
from stentor.base.files import VOICES
from stentor.base.progress import note
from stentor.encoders.campplus.checkpoint import BANDS, SIZE, Weights, state_dict
from stentor.encoders.cards import Card
from stentor.encoders.neural import NeuralEncoder, Recipe
from stentor.encoders.session import Session, runtime

GRAPH_NAME = "graph-2.onnx"  # count up whenever `fast_graph` computes something else
MIN_FLOAT_COSINE = 0.99999  # to the plain graph
MIN_INT8_COSINE = 0.995  # to the float graph, on average; it moves scores by about 0.01
MIN_INT8_SPEED = 1.1
CLIP_SECONDS, CHECKED_CLIPS = 2.2, 9


def load(card: Card, device: str = "cpu", precision: str = "auto") -> NeuralEncoder:
    """Return the installed encoder, on ``cpu`` or ``cuda``. This writes nothing."""
    assert card.download
    recipe, advice = Recipe(**card.filterbank), f"run `stentor models install {card.name}`"
    if device == "cuda":
        try:
            from stentor.encoders.campplus.gpu import TorchSession
        except ImportError as error:
            raise StentorError('cuda needs the cuda extra: pip install ".[cuda]"') from error
        weights, half = state_dict(card.download.read(card.path)), precision == "auto"
        return NeuralEncoder(
            TorchSession(weights, device, half), recipe, SIZE, half, gives_ends=True
        )
    graph = _read(card.folder / int8_name()) if precision == "auto" else b""
    if graph is None:
        note(f"{card.name} may run faster once it is tried on this machine; {advice}")
    reduced = bool(graph)
    if not (graph := graph or _read(card.folder / GRAPH_NAME)):
        note(f"{card.name} has no graph for this version of Stentor; to start faster, {advice}")
        graph = _float_graph(state_dict(card.download.read(card.path)))
    session = Session(graph, f"{card.name} (to repair it, {advice})", device)
    return NeuralEncoder(session, recipe, SIZE, reduced, gives_ends=True)


def build(checkpoint: bytes) -> dict[str, bytes]:
    """Return the graphs by their files' names. The 8-bit one is empty where it is no gain."""
    weights = state_dict(checkpoint)
    exact = _float_graph(weights)
    return {GRAPH_NAME: exact, int8_name(): _int8_graph(weights, exact)}


def int8_name() -> str:
    described = (_read(Path("/proc/cpuinfo")) or b"").split(b"\n\n")[0].splitlines()
    facts = [line for line in described if line.startswith((b"model name", b"flags", b"CPU part"))]
    machine = ascii([facts or platform.processor(), platform.machine(), runtime().__version__])
    return f"graph-2-int8-{hashlib.sha256(machine.encode()).hexdigest()[:12]}.onnx"


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None


def _float_graph(weights: Weights) -> bytes:
    """The fast graph, once it agrees with the plain one here."""
    from stentor.encoders.campplus.fast import fast_graph
    from stentor.encoders.campplus.plain import plain_graph

    graph = fast_graph(weights)
    # Drifting features, so that the two whole stretches and the short one get different gates.
    probe = np.random.default_rng(0).normal(0, 0.3, (451, BANDS)).cumsum(axis=0)
    reference = replace(_encoder(plain_graph(weights)), gives_ends=False)
    (fast,), (plain,) = (each.embed([probe]) for each in (_encoder(graph), reference))
    if fast @ plain < MIN_FLOAT_COSINE:
        raise ModelError(
            f"CAM++ failed its self-check (cosine {fast @ plain:.5f}); try another ONNX Runtime"
        )
    return graph


def _int8_graph(weights: Weights, float_graph: bytes) -> bytes:
    from stentor.encoders.campplus.quantised import quantised_graph
    from stentor.encoders.campplus.ranges import find_ranges

    clips = list(_own_clips())
    checked, observed = clips[:CHECKED_CLIPS], clips[CHECKED_CLIPS:]
    graph = quantised_graph(weights, find_ranges(weights, observed))
    try:
        (ours, seconds), (exact, float_seconds) = (_tried(g, checked) for g in (graph, float_graph))
    except StentorError:  # this ONNX Runtime lacks one of its operators
        return b""
    near = np.sum(ours * exact, axis=1).mean() >= MIN_INT8_COSINE
    return graph if near and float_seconds >= MIN_INT8_SPEED * seconds else b""


def _own_clips() -> Iterator[Floats]:
    """The network's inputs for the project's synthetic voices: warped, and some degraded."""
    from stentor.audio.augmentation import at_speed, in_noise, through_telephone
    from stentor.audio.speech import load_speech, shorten
    from stentor.corpus.recording import Recording

    random = np.random.default_rng(0)
    for path in sorted(VOICES.glob("*.opus"), key=lambda path: path.name.split("-")[::-1]):
        short = shorten(load_speech(Recording(path)), CLIP_SECONDS)
        clean, narrow, noisy = (at_speed(short, speed) for speed in random.uniform(0.85, 1.4, 3))
        for heard in (clean, through_telephone(narrow), in_noise(noisy, random.uniform(5, 15))):
            energies = Recipe().log_mel(heard)
            yield energies - energies.mean(axis=0)


def _tried(graph: bytes, clips: Sequence[Floats]) -> tuple[Floats, float]:
    """The embeddings, and the least processor time that they took."""
    encoder, times = _encoder(graph), []
    for _ in range(3):
        start = time.thread_time()
        embeddings = encoder.embed(clips)
        times.append(time.thread_time() - start)
    return embeddings, min(times)


def _encoder(graph: bytes) -> NeuralEncoder:
    return NeuralEncoder(Session(graph, "CAM++"), Recipe(), SIZE, gives_ends=True)
