"""Lists of labelled recordings, and the one reader that serves every command."""
