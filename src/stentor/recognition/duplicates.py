"""Knowing a sound again that another version of the decoder has read.

A digest is of the decoded samples. FFmpeg's versions round AAC and AC-3 differently, and trim
more or less padding from the end, so the same file can come with another digest.
"""

from dataclasses import replace
from pathlib import PureWindowsPath

import numpy as np

from stentor.audio.encode import unpack
from stentor.store.store import Entry, Store

# In cosine distance times seconds. Two decodings are under 0.03 apart, and two takes over 0.2.
SAME_VOICEPRINT = 0.06
SAME_SAMPLES = 1e-3  # of the peak
PADDING = 4_096  # samples at the end that one decoding may lack or fade


def as_stored(store: Store, entry: Entry) -> Entry:
    """The entry, with the digest under which the store has its sound already, if it has.

    The voiceprints must agree, and so must the samples or, where none were kept, the files' names.
    """
    own = entry.known.voiceprint
    if store.holder(entry.digest):
        return entry
    for recording, file, digest, other in store.resembling(own):
        if (1 - own.embedding @ other.embedding) * own.seconds < SAME_VOICEPRINT:
            kept = entry.flac and store.flac(recording)
            same_name = PureWindowsPath(file).name == PureWindowsPath(entry.file).name
            if _same_samples(entry.flac, kept) if entry.flac and kept else same_name:
                return replace(entry, digest=digest)
    return entry


def _same_samples(first: bytes, second: bytes) -> bool:
    ours, theirs = sorted((unpack(first)[0], unpack(second)[0]), key=len)
    shared = len(theirs) - PADDING
    return 0 < shared <= len(ours) and np.allclose(
        ours[:shared], theirs[:shared], 0, SAME_SAMPLES * np.abs(ours).max()
    )
