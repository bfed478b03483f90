"""CAM++ (Wang and others 2023), built for ONNX Runtime from the makers' checkpoint."""

from stentor.encoders.campplus.installation import build, load

__all__ = ["build", "load"]
