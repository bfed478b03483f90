"""The systems that Stentor is measured against."""
