"""From embeddings to decisions: compensation, scoring, calibration and the decision rule."""
