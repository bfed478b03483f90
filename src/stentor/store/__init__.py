"""The SQLite file that holds enrolled speakers."""
