"""The main job: enrol, identify, compare and scan."""
