"""Comparing a questioned recording with a known voice, for a case file."""
