"""Section IV: duration, energy and spectral tilt, condition by condition."""
