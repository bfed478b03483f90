"""Section V: the speech-type classifier."""
