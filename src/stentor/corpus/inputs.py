"""The files that a corpus is made of, which no output may replace."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from stentor.corpus.reader import CorpusInput, corpus_parts
from stentor.corpus.recording import Recording

LIST_NAMES = ("corpus.csv", "wav.scp", "segments", "utt2spk", "spk2gender", "text", "utt2effort")


def corpus_files(corpus: CorpusInput, recordings: Iterable[Recording]) -> Iterator[Path]:
    """Yield the lists and the audio files. Some of the lists may not exist."""
    for part in corpus_parts(corpus):
        if isinstance(part, str | os.PathLike):
            yield Path(part)
            yield from (Path(part) / name for name in LIST_NAMES)
    yield from filter(None, (recording.path for recording in recordings))
