"""Who speaks when, in a recording of any length."""
