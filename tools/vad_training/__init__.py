"""The parts of tools/train_vad.py: its recordings, its made-up sounds, its scenes and its fit."""
