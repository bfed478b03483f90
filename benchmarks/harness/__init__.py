"""What the benchmarks share: corpora, channels, stores, figures, timers and options."""
