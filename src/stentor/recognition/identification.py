"""The main job: who of the known people is this, if any?"""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor

from stentor.backend.decision import Rule
from stentor.base.errors import Refusal, StentorError
from stentor.base.files import PathLike
from stentor.corpus.reader import AudioInput, CorpusInput, gather
from stentor.encoders.registry import ModelLike
from stentor.recognition.extraction import with_effort
from stentor.recognition.gallery import open_gallery
from stentor.recognition.results import Identification


class Recognizer:
    """Reads a store once, and then answers any number of questions. Threads may share it.

    It takes the speakers of `store`, or those of the folder or list `known`, and of them only
    the names `among`. It does not see later enrolments. `prior` is the chance that a voice is
    one of these speakers at all, and `confidence` the posterior that a decision needs.
    """

    def __init__(
        self,
        store: PathLike | None = None,
        *,
        known: CorpusInput | None = None,
        among: Sequence[str] | None = None,
        model: ModelLike | None = None,
        prior: float = 0.5,
        confidence: float = 0.9,
        executor: Executor | None = None,
    ) -> None:
        self._rule, self._executor = Rule(prior, confidence), executor
        self._gallery = open_gallery(
            store, known=known, among=among, model=model, executor=executor
        )

    def identify(
        self,
        audio: AudioInput,
        *,
        top: int = 3,
        effort: str | None = None,
        channel: int | None = None,
        one_talker: bool = False,
        resume: PathLike | None = None,
    ) -> Iterator[Identification | Refusal]:
        """Yield a result for each recording, in order, as soon as it is ready.

        `top` candidates are listed, or all for 0. `effort` overrides the detected one. `resume`
        names a journal file, with which a second run skips the recordings already done.
        """
        if top < 0:
            raise StentorError(f"the number of candidates cannot be {top}")
        recordings = with_effort(gather(audio, channel=channel), effort)
        extractor = self._gallery.extractor(one_talker=one_talker)
        probes = extractor.each(recordings, "Identifying", self._executor, resume)
        return (
            probe
            if isinstance(probe, Refusal)
            else self._gallery.judge(recording.name, probe, self._rule, top)
            for recording, probe in zip(recordings, probes, strict=True)
        )


def identify(
    audio: AudioInput,
    *,
    store: PathLike | None = None,
    known: CorpusInput | None = None,
    among: Sequence[str] | None = None,
    model: ModelLike | None = None,
    prior: float = 0.5,
    confidence: float = 0.9,
    top: int = 3,
    effort: str | None = None,
    channel: int | None = None,
    one_talker: bool = False,
    executor: Executor | None = None,
) -> list[Identification | Refusal]:
    """Identify each recording, in order. `Recognizer` explains the options."""
    recordings = gather(audio, channel=channel)
    recognizer = Recognizer(
        store,
        known=known,
        among=among,
        model=model,
        prior=prior,
        confidence=confidence,
        executor=executor,
    )
    return list(recognizer.identify(recordings, top=top, effort=effort, one_talker=one_talker))


def verify(
    name: str,
    audio: AudioInput,
    *,
    store: PathLike | None = None,
    model: ModelLike | None = None,
    prior: float = 0.5,
    confidence: float = 0.9,
    effort: str | None = None,
    channel: int | None = None,
    one_talker: bool = False,
    executor: Executor | None = None,
) -> list[Identification | Refusal]:
    """Is each recording this enrolled person? `prior` is the chance of that beforehand."""
    return identify(
        audio,
        store=store,
        among=[name],
        model=model,
        prior=prior,
        confidence=confidence,
        effort=effort,
        channel=channel,
        one_talker=one_talker,
        executor=executor,
    )
