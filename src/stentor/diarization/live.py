"""Live turns: who spoke in an endless stream, as each turn ends."""

import io
import os
import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Unpack

from stentor.audio.decode import Audio, decode, live_blocks
from stentor.audio.pieces import WHOLE_SECONDS
from stentor.audio.spectrum import RATE
from stentor.audio.speech import prepare
from stentor.backend.decision import Rule
from stentor.backend.voiceprint import Voiceprint
from stentor.base.arrays import Floats
from stentor.base.errors import OptionError, RecordingError, Refusal
from stentor.base.files import PathLike
from stentor.base.messages import Message
from stentor.base.options import Deciding, Reading, keywords, only
from stentor.base.wording import clock
from stentor.corpus.recording import BinaryStream, Encoded, Recording, Samples
from stentor.diarization.diarizer import Diarizer
from stentor.diarization.endpointing import Endpointer, Playout, Utterance
from stentor.diarization.naming import Naming
from stentor.diarization.results import Segment
from stentor.diarization.scan import is_chosen
from stentor.diarization.segmentation import Segmenter
from stentor.diarization.voices import Voices
from stentor.encoders.registry import Model, load_model
from stentor.recognition.extraction import MEASURED, Extractor
from stentor.recognition.following import FollowedStore
from stentor.recognition.gallery import Choosing, Gallery, NamingOptions, choice_of, open_gallery

QUEUED_BLOCKS = 64
KEPT_VOICES = 100  # of one stream: each unnamed turn is scored against them all
HEADERLESS = t"; raw samples need {'raw_encoding':option} and {'raw_rate':option}"

Candidates = Callable[[], tuple[Model, Gallery | None]]


class StreamNamer:
    """Names the turns of one stream, against whoever the `candidates` are at that moment."""

    def __init__(self, stream: str, candidates: Candidates, rule: Rule) -> None:
        self._stream, self._candidates, self._rule = stream, candidates, rule
        self._voices: tuple[Model, Voices] | None = None

    def turns(self, utterance: Utterance) -> list[Segment]:
        """Raises `RecordingError` where its channels hold different talkers."""
        audio = decode(Recording(Samples(utterance.samples, RATE)))
        model, gallery = self._candidates()
        if not self._voices or self._voices[0].digest != model.digest:
            self._voices = model, Voices(model, KEPT_VOICES)
        extractor = gallery.extractor(measured=True) if gallery else Extractor(model, MEASURED)
        turns = []
        for start, end, voiceprint in self._talkers(audio, extractor):
            found, effort = _naming(gallery, self._rule, voiceprint), voiceprint.effort
            turn = Segment(
                self._stream,
                round(utterance.start + start, 2),
                round(utterance.start + end, 2),
                found.decision,
                found.speaker,
                found.speaker or self._voices[1].label(voiceprint),
                effort.label,
                round(effort.level, 2),
                found.candidate,
                found.log10_lr,
                via=found.via,
            )
            turns.append(turn)
        return turns

    def _talkers(self, audio: Audio, extractor: Extractor) -> list[tuple[float, float, Voiceprint]]:
        """One person's short utterance is heard whole, as in `identify`. Others are diarized."""
        try:
            speech = prepare(audio)
        except RecordingError:  # too little to say anything of
            return []
        if speech.seconds < WHOLE_SECONDS:
            with suppress(RecordingError):  # two people
                start, *_, end = speech.spans.ravel().tolist()
                return [(start, end, extractor.of_speech(speech))]
        blocks = Diarizer(extractor, self._segmenter).whole(Recording(Samples(audio.samples, RATE)))
        return [(t.start, t.end, t.voiceprint) for b in blocks for t in b.turns if t.voiceprint]

    @cached_property
    def _segmenter(self) -> Segmenter | None:
        return Segmenter.installed()


def _naming(gallery: Gallery | None, rule: Rule, voiceprint: Voiceprint) -> Naming:
    """A turn stands on its own evidence, since its voice's later turns are not heard yet."""
    if gallery is None:
        return Naming()
    answer = gallery.judge("", voiceprint, rule, 1)
    best = answer.candidates[0]
    return Naming(answer.decision, best.speaker, best.log10_lr, answer.via)


@keywords
def listen(
    source: PathLike | BinaryStream | Encoded,
    *,
    anonymous: bool = False,
    **options: Unpack[NamingOptions],
) -> Iterator[Segment | Refusal]:
    """Yield each turn of a stream as it ends, in flat memory. The options are those of `scan`.

    `source` is a named pipe, a file or an open binary stream, raw or in a container. Each turn is
    judged against the store as it is then. One that cannot be used gives a `Refusal`.
    """
    rule, candidates = Rule(**only(Deciding, options)), _candidates(choice_of(options), anonymous)
    recording = Recording(_as_source(source), **only(Reading, options))
    return _turns(recording, StreamNamer(recording.name, candidates, rule))


def _candidates(choice: Choosing, anonymous: bool) -> Candidates:
    chosen, model = is_chosen(choice, anonymous), choice.get("model")
    if anonymous:
        loaded = load_model(model)
        return lambda: (loaded, None)
    if chosen:  # which refuses a store or a name that is not there
        gallery = open_gallery(**choice)
        model = loaded = gallery.scorer.backend.model
        if choice.get("known") is not None:
            return lambda: (loaded, gallery)
    names = None if choice.get("among") is None else tuple(gallery.names)
    return partial(FollowedStore(choice.get("store"), model).candidates, names, choice.get("via"))


def _as_source(source: object) -> PathLike | Encoded:
    if isinstance(source, str | os.PathLike | Encoded):
        return source
    if not isinstance(source, BinaryStream) or isinstance(source, io.TextIOBase):
        raise OptionError("give a path, or a stream that was opened in binary mode")
    name = getattr(source, "name", None)
    return Encoded(source, name if isinstance(name, str) else Encoded.name)


def _turns(recording: Recording, namer: StreamNamer) -> Iterator[Segment | Refusal]:
    for utterance in _utterances(recording):
        try:
            yield from namer.turns(utterance)
        except RecordingError as error:
            yield Refusal(recording.name, Message(t"at {clock(utterance.start)}, {error}"))


def _utterances(recording: Recording) -> Iterator[Utterance]:
    """A thread reads, so that a turn ends also where the source sends nothing after it."""
    blocks: queue.Queue[Floats | Exception | None] = queue.Queue(QUEUED_BLOCKS)
    leaving, endpointer, playout = threading.Event(), Endpointer(), Playout()
    threading.Thread(target=_read, args=(recording, blocks, leaving), daemon=True).start()
    try:
        while True:
            try:
                block = blocks.get(timeout=playout.patience(time.monotonic()))
            except queue.Empty:
                playout.received(0, time.monotonic())
                yield from endpointer.flush()
                continue
            if block is None or isinstance(block, Exception):
                break
            playout.received(len(block) / RATE, time.monotonic())
            yield from endpointer.push(block)
        yield from endpointer.flush()
        if isinstance(block, RecordingError):
            advice = HEADERLESS if block.code == "not-audio" else ""
            raise Refusal(recording.name, Message(t"{block}{advice}")).as_error() from block
        if block:
            raise block
    finally:
        leaving.set()
        while not blocks.empty():  # which frees a reader that waits for room
            blocks.get()


def _read(
    recording: Recording, blocks: queue.Queue[Floats | Exception | None], leaving: threading.Event
) -> None:
    try:
        with ExitStack() as stack:
            if (path := recording.path) and path.exists() and not path.is_file():
                pipe = stack.enter_context(path.open("rb", buffering=0))
                recording = replace(recording, source=Encoded(pipe, recording.name))
            for block in stack.enter_context(closing(live_blocks(recording))):
                if leaving.is_set():
                    return
                blocks.put(block)
        blocks.put(None)
    except Exception as error:
        blocks.put(error)
