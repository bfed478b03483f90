"""Vocal effort: detection, analysis and spectral mapping."""
