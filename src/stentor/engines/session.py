"""Running an ONNX graph: one thread to a recording, on the device that was asked for."""

import threading
from typing import Any

import numpy as np

from stentor.base.arrays import Floats
from stentor.base.errors import StentorError

PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}


class Session:
    """A graph of one input, opened on first use. It pickles as the graph's bytes.

    Threads may share it. Each run stays on its caller's thread, so a batch fills the cores
    without oversubscribing them, and no result depends on the number of workers.
    """

    def __init__(self, graph: bytes, device: str = "cpu") -> None:
        if device not in PROVIDERS:
            raise StentorError(f"no device {device!r}; choose {' or '.join(PROVIDERS)}")
        self.graph, self.device = graph, device
        self._lock = threading.Lock()
        self._opened: Any = None

    def __reduce__(self) -> tuple[type["Session"], tuple[bytes, str]]:
        return type(self), (self.graph, self.device)

    def run(self, features: Floats) -> Floats:
        """Return the graph's first output."""
        session = self.open()
        feed = {session.get_inputs()[0].name: np.ascontiguousarray(features, np.float32)}
        return session.run(None, feed)[0]

    def open(self) -> Any:
        """Return ONNX Runtime's session, which is made once."""
        with self._lock:
            if self._opened is None:
                self._opened = self._create()
            return self._opened

    def _create(self) -> Any:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for every length it meets
        options.log_severity_level = 4
        return onnxruntime.InferenceSession(self.graph, options, [PROVIDERS[self.device]])
