"""Decoding, level, speech finding and quality."""
