"""The two papers: each one's analysis, training, protocol and tables."""
