"""Plumbing that every layer shares: errors, files, tables, progress and batches."""
