"""Fetching the checkpoint from the makers' hub."""

import math
import tempfile
from collections import deque
from pathlib import Path

import pooch

from stentor.base.errors import StentorError
from stentor.base.progress import track
from stentor.encoders.campplus.checkpoint import CHECKPOINT_BYTES, CHECKPOINT_NAME, read_checkpoint

CHECKPOINT_URL = (
    "https://modelscope.cn/models/iic/speech_campplus_sv_zh_en_16k-common_advanced"
    f"/resolve/v1.0.0/{CHECKPOINT_NAME}"
)
CHUNK_BYTES = 2**18


def download_checkpoint() -> bytes:
    """Return the checkpoint. Raises `StentorError` unless what came has the pinned hash."""
    advice = "try again, or fetch it yourself and install it with --from FILE"
    downloader = pooch.HTTPDownloader(progressbar=_Progress(), chunk_size=CHUNK_BYTES, timeout=30)
    with tempfile.TemporaryDirectory(prefix="stentor-") as scratch:
        path = Path(scratch) / CHECKPOINT_NAME
        try:
            downloader(CHECKPOINT_URL, str(path), None)
            return read_checkpoint(path)
        except OSError as error:  # the errors of requests are among these
            status = getattr(getattr(error, "response", None), "status_code", None)
            cause = f"HTTP {status}" if status else error.strerror or type(error).__name__
            raise StentorError(f"cannot download {CHECKPOINT_URL} ({cause}); {advice}") from error
        except StentorError as error:
            problem = f"what came from {CHECKPOINT_URL} is cut off or altered"
            raise StentorError(f"{problem}; {advice}") from error


class _Progress:
    """The progress bar that pooch expects."""

    total = 0  # pooch sets this to the length that the server claims

    def __init__(self) -> None:
        chunks = math.ceil(CHECKPOINT_BYTES / CHUNK_BYTES)
        self.steps = track(range(chunks), "Downloading campplus", chunks)

    def update(self, _: int) -> None:
        next(self.steps, None)

    def reset(self) -> None:
        pass

    def close(self) -> None:
        deque(self.steps, maxlen=0)
