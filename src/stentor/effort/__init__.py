"""The estimate of vocal effort that recognition uses."""
