"""The main job: who of the known people is this, if any?"""

import threading
from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Unpack

from stentor.backend.decision import Rule
from stentor.base.display import Results, ResultStream
from stentor.base.errors import OptionError, Refusal
from stentor.base.files import PathLike
from stentor.base.options import CONFIDENCE, PRIOR, Deciding, Reading, keywords, only
from stentor.corpus.reader import AudioInput, CorpusInput, gather, listing
from stentor.encoders.registry import ModelLike
from stentor.recognition.extraction import with_effort
from stentor.recognition.gallery import (
    Choosing,
    Gallery,
    Identification,
    NamingOptions,
    Stored,
    choice_of,
    open_gallery,
)
from stentor.store.connection import store_path
from stentor.store.store import revision_of

TOP = 3


class Hearing(Reading, total=False):
    effort: str | None
    one_talker: bool
    resume: PathLike | None


class _Identifying(NamingOptions, Hearing): ...


class _Verifying(Stored, Deciding, Hearing): ...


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
        prior: float = PRIOR,
        confidence: float = CONFIDENCE,
        executor: Executor | None = None,
    ) -> None:
        self._rule, self._executor, self._lock = Rule(prior, confidence), executor, threading.Lock()
        self._path = None if known is not None else store_path(store).absolute()
        self._choice, self._model = Choosing(among=among, via=via), model
        self._revision = self._path and revision_of(self._path)
        self._gallery = open_gallery(
            executor, store=store, known=known, among=among, via=via, model=model
        )

    def gallery(self) -> Gallery:
        """The gallery, read again if the store's revision has moved on."""
        with self._lock:
            if self._path and (revision := revision_of(self._path)) != self._revision:
                loaded = self._gallery.scorer.backend.model
                model = self._model or (loaded if revision.digest == loaded.digest else None)
                choice = self._choice | {"store": self._path, "model": model}
                self._gallery, self._revision = open_gallery(self._executor, **choice), revision
            return self._gallery

    @keywords
    def identify(
        self, audio: AudioInput, *, top: int = TOP, **options: Unpack[Hearing]
    ) -> ResultStream[Identification | Refusal]:
        """Yield a result for each recording, in order, as soon as it is ready.

        `top` candidates are listed, or all for 0. `effort` overrides the detected one. `resume`
        names a journal file, with which a second run skips the recordings already done.
        """
        if top < 0:
            raise OptionError(f"the number of candidates cannot be {top}")
        given = gather(audio, **only(Reading, options))
        recordings = with_effort(given, options.get("effort"))
        gallery = self.gallery()
        extractor = gallery.extractor(one_talker=options.get("one_talker", False))
        probes = extractor.each(recordings, "Identifying", self._executor, options.get("resume"))
        results = (
            probe
            if isinstance(probe, Refusal)
            else gallery.judge(recording.name, probe, self._rule, top)
            for recording, probe in zip(recordings, probes, strict=True)
        )
        return ResultStream(results, listing(audio, given))


@keywords
def identify(
    audio: AudioInput,
    *,
    top: int = TOP,
    executor: Executor | None = None,
    **options: Unpack[_Identifying],
) -> Results[Identification | Refusal]:
    """Identify each recording, in order. `Recognizer` explains the options."""
    recordings = gather(audio, **only(Reading, options))
    recognizer = Recognizer(**choice_of(options), **only(Deciding, options), executor=executor)
    results = recognizer.identify(recordings, top=top, **only(Hearing, options))
    return Results(results, listing(audio, recordings))


@keywords
def verify(
    name: str, audio: AudioInput, *, executor: Executor | None = None, **options: Unpack[_Verifying]
) -> Results[Identification | Refusal]:
    """Is each recording this enrolled person? `prior` is the chance of that beforehand."""
    return identify(audio, among=[name], executor=executor, **options)
