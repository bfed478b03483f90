"""Trial lists, their scores, and the figures and plots that validate a system."""
