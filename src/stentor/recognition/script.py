"""A sound check's script: which clips it holds, their audio, and their voiceprints."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np

from stentor.audio.decode import decode
from stentor.audio.encode import unpack
from stentor.audio.pieces import cut_points, pieces_at
from stentor.audio.playback import GAP_SECONDS
from stentor.audio.spectrum import RATE
from stentor.audio.speech import Speech, prepare
from stentor.audio.stream import resample
from stentor.backend.voiceprint import Condition, Voiceprint
from stentor.base.arrays import Floats
from stentor.base.files import VOICES
from stentor.corpus.recording import Recording, Samples
from stentor.encoders.registry import Model
from stentor.recognition.extraction import KNOWN, MEASURED, Extractor
from stentor.store.links import Clip
from stentor.store.store import Audible, open_store

FILLED_MINUTES = 4
SYNTHETIC_SECONDS = 20  # at least, so that there are always strangers
SECONDS_PER_SPEAKER = (10, 45)  # of script: with less, the map serves nearly as well
CLIP_SECONDS = (1.5, 4.0)  # of speech, where a recording is cut
EDGE_SECONDS = 0.15
WARPS = (0.85, 1.17)  # far enough from 1, and from each other, to make other people
_OF_WARPED = (*MEASURED, Condition.NARROWBAND.key)


class Sources:
    """The audio of clips, from a store or from the synthetic voices."""

    def __init__(self, store: Path) -> None:
        self._store = store
        self.whole: Callable[[int | None, str | None], Floats] = lru_cache(8)(self._whole)

    def _whole(self, recording: int | None, synthetic: str | None) -> Floats:
        if synthetic:
            return decode(Recording(VOICES / f"{synthetic}.opus")).samples
        with open_store(self._store) as opened:
            flac = opened.flac(recording) if recording else None
        return unpack(flac)[0] if flac else np.empty(0, np.float32)

    def samples(self, clip: Clip) -> Floats:
        """A clip whose recording was erased is as long as it was, and silent."""
        part = self.whole(clip.recording, clip.synthetic)[clip.start : clip.stop]
        part = np.pad(part, (0, clip.stop - clip.start - len(part)))
        return part if clip.speed == 1 else resample(part, round(RATE * clip.speed), RATE)

    def clips(self, recording: int | None, synthetic: str | None) -> Iterator[Clip]:
        for span in _spans(self.whole(recording, synthetic)):
            yield Clip(recording, synthetic, *span)


def _spans(samples: Floats) -> list[list[int]]:
    """The start and stop of each piece of a recording's speech, which is cut at its pauses."""
    if not len(samples):
        return []
    speech, (shortest, longest) = speech_in(samples, min_seconds=0), CLIP_SECONDS
    pieces = pieces_at(speech, cut_points(speech, shortest=shortest, longest=longest, pause=0.5))
    seconds = np.array([piece.audio.start + piece.spans.ravel()[[0, -1]] for piece in pieces])
    spans = (seconds + EDGE_SECONDS * np.array([-1, 1])) * RATE
    return spans.clip(0, len(samples)).astype(int).tolist()


def speech_in(samples: Floats, **options: float) -> Speech:
    return prepare(decode(Recording(Samples(samples, RATE))), **options)


def voiceprints(
    model: Model, clip: Clip, clean: Floats, heard: Floats, **options: float
) -> tuple[Voiceprint, Voiceprint]:
    """Of a clip's two ends. `options` are for finding the speech at the far one."""
    far_end = Extractor(model, MEASURED, one_talker=True).of_speech(speech_in(heard, **options))
    near = Extractor(model, KNOWN if clip.speed == 1 else _OF_WARPED, one_talker=True)
    return near.of_speech(speech_in(clean, min_seconds=0)), far_end


def plan_script(store: Path, minutes: float) -> list[Clip]:
    """Take the speakers' clips in turn, and fill a short script with other voices.

    The order is shuffled, so that a lost stretch costs nobody all their clips.
    """
    sources, (least, most) = Sources(store), SECONDS_PER_SPEAKER
    with open_store(store) as opened:
        speakers = opened.audible(max(int(60 * minutes / least), 1))
    each = (_up_to(most, _speakers_clips(sources, own)) for own in speakers)
    real = list(_up_to(60 * minutes - SYNTHETIC_SECONDS, _in_turn(each)))
    files = sorted((path.stem for path in VOICES.glob("*.opus")), key=lambda n: n.split("-")[::-1])
    synthetic = [clip for name in files for clip in sources.clips(None, name)]
    always = list(_up_to(SYNTHETIC_SECONDS, synthetic))
    fillers = _in_turn(
        chain(first, _warped(own, 0), _warped(own, 1))
        for first, own in (((), real), (synthetic[len(always) :], synthetic))
    )
    room = 60 * min(minutes, FILLED_MINUTES) - sum(map(_seconds, real + always))
    clips = [*real, *always, *_up_to(room, fillers)]
    return [clips[i] for i in np.argsort(np.random.PCG64(0).random_raw(len(clips)))]


def _speakers_clips(sources: Sources, own: Sequence[Audible]) -> Iterator[Clip]:
    """Calm and loud in turn. Narrowband speech would pass over two links, so is a last resort."""
    voiced = [each for each in own if not each.voiceprint.whispered]
    wide = [each for each in voiced if each.voiceprint.condition != Condition.NARROWBAND]
    calm, loud = (
        [sources.clips(i, None) for i, v in wide or voiced if v.effort.loud == is_loud]
        for is_loud in (False, True)
    )
    return _in_turn([_in_turn(calm), _in_turn(loud)])


def _warped(clips: Sequence[Clip], turn: int) -> Iterator[Clip]:
    """A recording's clips share a speed, which is the other one in the next `turn`."""
    order = {key: i for i, key in enumerate(dict.fromkeys(clip[:2] for clip in clips))}
    return (clip._replace(speed=WARPS[(order[clip[:2]] + turn) % 2]) for clip in clips)


def _in_turn[T](queues: Iterable[Iterable[T]]) -> Iterator[T]:
    """The first of each, then the second of each, and so on. Nothing is made before its turn."""
    waiting = [iter(queue) for queue in queues]
    while waiting:
        queue = waiting.pop(0)
        if (item := next(queue, None)) is not None:
            yield item
            waiting.append(queue)


def _up_to(seconds: float, clips: Iterable[Clip]) -> Iterator[Clip]:
    for clip in clips:
        if (seconds := seconds - _seconds(clip)) < 0:
            return
        yield clip


def _seconds(clip: Clip) -> float:
    return (clip.stop - clip.start) / RATE / clip.speed + sum(GAP_SECONDS) / 2
