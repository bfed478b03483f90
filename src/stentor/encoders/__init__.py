"""Speaker encoders, which turn speech into embeddings, and the registry of models."""
