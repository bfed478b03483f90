"""The vocal effort of each recording in a batch."""

from concurrent.futures import Executor
from typing import Unpack

from stentor.base.display import ResultStream
from stentor.base.errors import Refusal
from stentor.base.options import Reading, keywords
from stentor.corpus.each import map_recordings
from stentor.corpus.reader import AudioInput, CorpusInput, gather, listing, read_recordings
from stentor.effort.baseline import detect_against_baseline
from stentor.effort.results import Detection, detect_one


@keywords
def detect(
    audio: AudioInput,
    *,
    baseline: CorpusInput | None = None,
    executor: Executor | None = None,
    **reading: Unpack[Reading],
) -> ResultStream[Detection | Refusal]:
    """Yield each recording's effort, in order. The gain of a recording plays no part.

    With a `baseline`, which is a corpus or a recording of normal speech, each level is relative to
    that of its speaker there.
    """
    recordings = gather(audio, **reading)
    if baseline is None:
        results = map_recordings(detect_one, recordings, "Detecting", executor)
    else:
        normal = gather(read_recordings(baseline), **reading)
        results = detect_against_baseline(recordings, normal, executor)
    return ResultStream(results, listing(audio, recordings))
