"""Frame-level features, as pure functions on arrays."""
