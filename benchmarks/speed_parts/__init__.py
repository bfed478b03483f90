"""The parts of speed.py. Each takes DATA/speech and a scratch folder, and yields rows."""

from collections.abc import Iterator

type Rows = Iterator[tuple[str, str]]  # the work, and the result
