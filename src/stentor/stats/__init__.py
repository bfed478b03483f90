"""Mixture models, factor analysis and detection metrics, as pure functions on arrays."""
