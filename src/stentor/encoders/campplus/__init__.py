"""CAM++ (Wang and others 2023), built for ONNX Runtime from the makers' checkpoint."""

from stentor.encoders.campplus.checkpoint import CHECKPOINT_SHA256
from stentor.encoders.campplus.installation import install, is_installed, load

__all__ = ["CHECKPOINT_SHA256", "install", "is_installed", "load"]
