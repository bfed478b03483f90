"""The likelihood ratio of a case."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from stentor.backend.calibration import Bounds
from stentor.backend.profiles import Profiles
from stentor.backend.scoring import Backend, Scorer
from stentor.base.display import Columns, Result, columns_of
from stentor.base.errors import Refusal, StentorError
from stentor.base.files import PathLike, check_new_folder, make_folder
from stentor.base.progress import note
from stentor.corpus.each import map_recordings
from stentor.corpus.lists import parse_sex
from stentor.corpus.reader import AudioInput, gather, read_corpus
from stentor.corpus.recording import Recording
from stentor.encoders.registry import Model, ModelLike, load_model
from stentor.forensics.case import Case, read_case
from stentor.forensics.exhibits import Exhibit, examine
from stentor.forensics.validation import Validation, validate
from stentor.recognition.extraction import Extractor, with_effort
from stentor.recognition.site_calibration import site_sample
from stentor.recognition.talkers import doubt_one_person

MAX_RECORDINGS = 50  # on each side, since all their speech is held for the report


@dataclass(frozen=True, eq=False)
class Finding(Result):
    """One questioned recording against the known speaker.

    `validation` is None without a population, or where it has no speech like the case's.
    """

    questioned: Exhibit
    score: float
    log10_lr: float
    bounds: Bounds
    validation: Validation | None

    def _row(self) -> dict[str, object]:
        row = {"file": self.questioned.recording.name, "score": self.score}
        return row | {"log10_lr": self.log10_lr, "validated": self.validation is not None}


@dataclass(frozen=True, eq=False)
class Comparison(Result):
    """`findings` has one entry to a questioned recording. `unused` has the known ones refused."""

    known: tuple[Exhibit, ...]
    findings: tuple[Finding | Refusal, ...]
    unused: tuple[Refusal, ...]
    model: Model
    population: str | None
    sex: str | None
    one_talker: bool
    doubt: str | None  # that the known recordings are all one person's
    case: Case

    def columns(self) -> Columns:
        return columns_of(self.findings)

    @property
    def questioned(self) -> list[Exhibit]:
        return [finding.questioned for finding in self.findings if isinstance(finding, Finding)]

    def export(self, folder: PathLike) -> list[Path]:
        """Write the speech that was used, as ``known-1-NAME.wav`` and so on, to a new folder."""
        make_folder(check_new_folder(folder))
        written = []
        for side, exhibits in (("known", self.known), ("questioned", self.questioned)):
            for number, exhibit in enumerate(exhibits, 1):
                name = f"{side}-{number}-{Path(exhibit.recording.name).stem}.wav"
                written.append(Path(folder, name))
                exhibit.export(written[-1])
        return written


def compare(
    known: AudioInput,
    questioned: AudioInput,
    *,
    case: Case | PathLike | None = None,
    population: PathLike | None = None,
    sex: str | None = None,
    model: ModelLike | None = None,
    one_talker: bool = False,
    channel: int | None = None,
    track: int | None = None,
    raw_rate: int | None = None,
    raw_encoding: str | None = None,
    executor: Executor | None = None,
) -> Comparison:
    """Weigh each questioned recording against the one person who speaks in all the `known`.

    `population` is a corpus of the other people who might have spoken. The ratio is calibrated
    and validated on it; without it, the ratio rests on the model's prior. Only its speakers of the
    known speaker's `sex` count, which is judged from pitch unless given. `channel` and the
    like apply to both sides. To choose for one recording, or by times, pass a `Recording` or see
    `select_label`. `case` holds the details for the report.
    """
    case = case if isinstance(case, Case) else read_case(case) if case else Case()
    sex = parse_sex(sex) if sex else None
    sides = [
        with_effort(
            gather(side, channel=channel, track=track, raw_rate=raw_rate, raw_encoding=raw_encoding)
        )
        for side in (known, questioned)
    ]
    if max(map(len, sides)) > MAX_RECORDINGS:
        raise StentorError(f"a comparison takes at most {MAX_RECORDINGS} recordings on each side")
    others = site_sample(read_corpus(population, needs=["speaker"])) if population else []
    extractor = Extractor(load_model(model), one_talker=one_talker)
    work = partial(examine, extractor)
    examined = list(map_recordings(work, [*sides[0], *sides[1]], "Examining", executor))
    of_known, of_questioned = examined[: len(sides[0])], examined[len(sides[0]) :]
    unused = tuple(result for result in of_known if isinstance(result, Refusal))
    if not (exhibits := _distinct([e for e in of_known if isinstance(e, Exhibit)])):
        raise StentorError(f"no known recording can be used; {unused[0].file}: {unused[0].error}")
    findings = tuple(
        each
        if isinstance(each, Refusal)
        else _weigh(extractor, exhibits, each, others, sex, executor)
        for each in of_questioned
    )
    doubt = doubt_one_person(extractor.model, [(e.recording.name, e.voiceprint) for e in exhibits])
    source = str(population) if population else None
    return Comparison(
        exhibits, findings, unused, extractor.model, source, sex, one_talker, doubt, case
    )


def _distinct(exhibits: Sequence[Exhibit]) -> tuple[Exhibit, ...]:
    kept: dict[bytes, Exhibit] = {}
    for exhibit in exhibits:
        if kept.setdefault(exhibit.speech.digest, exhibit) is not exhibit:
            note(f"{exhibit.recording.name} repeats another known recording, and counts once")
    return tuple(kept.values())


def _weigh(
    extractor: Extractor,
    known: Sequence[Exhibit],
    questioned: Exhibit,
    population: Sequence[Recording],
    sex: str | None,
    executor: Executor | None,
) -> Finding | Refusal:
    if twin := next(filter(questioned.overlaps, known), None):
        cause = f"it holds the same audio as the known {twin.recording.name}, so it proves nothing"
        return Refusal(questioned.recording.name, cause)
    validated = (
        validate(extractor, population, known, questioned, sex, executor) if population else None
    )
    backend, validation = validated or (Backend(extractor.model), None)
    scorer = Scorer(backend, Profiles.of([[exhibit.voiceprint for exhibit in known]]))
    (score,), (log10_lr,) = scorer.score(questioned.voiceprint)
    return Finding(questioned, float(score), float(log10_lr), backend.bounds, validation)
