"""Mixture models and factor analysis, as pure functions on arrays."""
