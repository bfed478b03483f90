"""The main job: who of the known people is this, if any?"""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor

from stentor.backend.decision import Rule
from stentor.base.display import Results
from stentor.base.errors import OptionError, Refusal
from stentor.base.files import PathLike
from stentor.corpus.reader import AudioInput, CorpusInput, gather, with_raw_format
from stentor.encoders.registry import ModelLike
from stentor.recognition.extraction import with_effort
from stentor.recognition.gallery import Gallery, Identification, open_gallery
from stentor.store.connection import store_path
from stentor.store.store import revision_of


class Recognizer:
    """Reads a store, and then answers any number of questions. Threads may share it.

    It takes the speakers of `store`, or those of the folder or list `known`, and of them only
    the names `among`. Each call follows the store's changes up to its start. `prior` is the
    chance that a voice is one of these speakers at all, and `confidence` the posterior that a
    decision needs. `via` names the sound check of the link that all recordings came over, or is
    ``none``; without it, each recording's link is detected.
    """

    def __init__(
        self,
        store: PathLike | None = None,
        *,
        known: CorpusInput | None = None,
        among: Sequence[str] | None = None,
        via: str | None = None,
        model: ModelLike | None = None,
        prior: float = 0.5,
        confidence: float = 0.9,
        executor: Executor | None = None,
    ) -> None:
        self._rule, self._executor = Rule(prior, confidence), executor
        self._path = None if known is not None else store_path(store).absolute()
        self._among, self._model, self._lock = among, model, threading.Lock()
        self._via = via
        self._revision = self._path and revision_of(self._path)
        self._gallery = open_gallery(
            store, known=known, among=among, via=via, model=model, executor=executor
        )

    def gallery(self) -> Gallery:
        """The gallery, read again if the store's revision has moved on."""
        with self._lock:
            if self._path and (revision := revision_of(self._path)) != self._revision:
                loaded = self._gallery.scorer.backend.model
                model = self._model or (loaded if revision.digest == loaded.digest else None)
                self._gallery = open_gallery(
                    self._path,
                    among=self._among,
                    via=self._via,
                    model=model,
                    executor=self._executor,
                )
                self._revision = revision
            return self._gallery

    def identify(
        self,
        audio: AudioInput,
        *,
        top: int = 3,
        effort: str | None = None,
        channel: int | None = None,
        track: int | None = None,
        raw_rate: int | None = None,
        raw_encoding: str | None = None,
        one_talker: bool = False,
        resume: PathLike | None = None,
    ) -> Iterator[Identification | Refusal]:
        """Yield a result for each recording, in order, as soon as it is ready.

        `top` candidates are listed, or all for 0. `effort` overrides the detected one. `resume`
        names a journal file, with which a second run skips the recordings already done.
        """
        if top < 0:
            raise OptionError(f"the number of candidates cannot be {top}")
        recordings = with_effort(
            gather(
                audio, channel=channel, track=track, raw_rate=raw_rate, raw_encoding=raw_encoding
            ),
            effort,
        )
        gallery = self.gallery()
        extractor = gallery.extractor(one_talker=one_talker)
        probes = extractor.each(recordings, "Identifying", self._executor, resume)
        return (
            probe
            if isinstance(probe, Refusal)
            else gallery.judge(recording.name, probe, self._rule, top)
            for recording, probe in zip(recordings, probes, strict=True)
        )


def identify(
    audio: AudioInput,
    *,
    store: PathLike | None = None,
    known: CorpusInput | None = None,
    among: Sequence[str] | None = None,
    via: str | None = None,
    model: ModelLike | None = None,
    prior: float = 0.5,
    confidence: float = 0.9,
    top: int = 3,
    effort: str | None = None,
    channel: int | None = None,
    track: int | None = None,
    raw_rate: int | None = None,
    raw_encoding: str | None = None,
    one_talker: bool = False,
    resume: PathLike | None = None,
    executor: Executor | None = None,
) -> Results[Identification | Refusal]:
    """Identify each recording, in order. `Recognizer` explains the options."""
    recordings = gather(
        audio, channel=channel, track=track, raw_rate=raw_rate, raw_encoding=raw_encoding
    )
    recognizer = Recognizer(
        store,
        known=with_raw_format(known, raw_rate, raw_encoding),
        among=among,
        via=via,
        model=model,
        prior=prior,
        confidence=confidence,
        executor=executor,
    )
    return Results(
        recognizer.identify(
            recordings, top=top, effort=effort, one_talker=one_talker, resume=resume
        )
    )


def verify(
    name: str,
    audio: AudioInput,
    *,
    store: PathLike | None = None,
    via: str | None = None,
    model: ModelLike | None = None,
    prior: float = 0.5,
    confidence: float = 0.9,
    effort: str | None = None,
    channel: int | None = None,
    track: int | None = None,
    raw_rate: int | None = None,
    raw_encoding: str | None = None,
    one_talker: bool = False,
    resume: PathLike | None = None,
    executor: Executor | None = None,
) -> Results[Identification | Refusal]:
    """Is each recording this enrolled person? `prior` is the chance of that beforehand."""
    return identify(
        audio,
        store=store,
        among=[name],
        via=via,
        model=model,
        prior=prior,
        confidence=confidence,
        effort=effort,
        channel=channel,
        track=track,
        raw_rate=raw_rate,
        raw_encoding=raw_encoding,
        one_talker=one_talker,
        resume=resume,
        executor=executor,
    )
