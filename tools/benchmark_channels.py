"""Lets the tools import the channels of benchmarks/, whose FFmpeg and whisper they use."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "benchmarks"))
from harness import channels

__all__ = ["channels"]
