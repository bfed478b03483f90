"""Running an ONNX graph: one thread to a recording, on the device that was asked for."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from stentor.base.arrays import Floats
from stentor.base.errors import ModelError, OptionError, StentorError

PROVIDERS: dict[str, tuple[str, dict[str, str]]] = {
    "cpu": ("CPUExecutionProvider", {}),
    # Full float32, as on the CPU; and no search for kernels at every new length of speech.
    "cuda": ("CUDAExecutionProvider", {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}),
}


def runtime() -> Any:
    """ONNX Runtime, with its telemetry off."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import; the call below comes too late
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


class Session:
    """A graph of one input, opened on first use. It pickles as the graph's bytes.

    Threads may share it. Each run stays on its caller's thread, so a batch fills the cores
    without oversubscribing them, and no result depends on the number of workers. `name` is
    what errors call the graph.
    """

    recordings_a_call = 1

    def __init__(self, graph: bytes, name: str, device: str = "cpu") -> None:
        if device not in PROVIDERS:
            raise OptionError(f"there is no device {device!r}; choose {' or '.join(PROVIDERS)}")
        self.graph, self.name, self.device = graph, name, device
        self._lock = threading.Lock()
        self._opened: Any = None

    def __reduce__(self) -> tuple[type[Session], tuple[bytes, str, str]]:
        return type(self), (self.graph, self.name, self.device)

    def run(self, features: Floats) -> Floats:
        """Return the graph's first output."""
        return self.run_all(features)[0]

    def run_each(self, pieces: Sequence[Floats]) -> Floats:
        """The first output, flattened, for a batch of each piece alone."""
        return np.array([self.run(piece[None]).ravel() for piece in pieces], np.float32)

    def run_all(self, features: Floats) -> list[Floats]:
        session = self.open()
        with self._explained():
            feed = {session.get_inputs()[0].name: np.ascontiguousarray(features, np.float32)}
            return session.run(None, feed)

    def open(self) -> Any:
        """Return ONNX Runtime's session, which is made once."""
        with self._lock:
            if self._opened is None:
                self._opened = self._create()
            return self._opened

    def _create(self) -> Any:
        onnxruntime = runtime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # no pool, so no spinning
        options.enable_mem_pattern = False  # it would keep a plan for every length that it meets
        options.log_severity_level = 4
        options.add_session_config_entry("session.load_model_format", "ONNX")
        provider, settings = PROVIDERS[self.device]
        if provider in onnxruntime.get_available_providers():
            if self.device == "cuda":
                onnxruntime.preload_dlls()  # finds the CUDA and cuDNN that pip installed
            with self._explained():
                session = onnxruntime.InferenceSession(
                    self.graph, options, [provider], [settings], enable_fallback=False
                )
            if provider in session.get_providers():  # it drops one whose libraries do not load
                return session
        raise StentorError(
            f"cannot run on {self.device}: ONNX Runtime has no working {provider} here; "
            "it needs the package onnxruntime-gpu in place of onnxruntime, with CUDA and cuDNN"
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # ONNX Runtime's errors share no base class
            cause = " ".join(str(error).split())[:300]
            raise ModelError(f"ONNX Runtime cannot run {self.name}: {cause}") from error
