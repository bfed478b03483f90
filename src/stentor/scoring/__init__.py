"""From voiceprints to decisions: compensation, calibration and metrics."""
