"""Fitting the statistical encoders to a corpus."""
