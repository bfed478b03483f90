"""The papers' protocols and trial lists."""
