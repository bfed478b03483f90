"""Engines, which turn speech into voiceprints."""
