"""Comparing a case's known speakers with its questioned recordings."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Unpack

from stentor.base.display import Columns, Result, columns_of
from stentor.base.errors import OptionError, RecordingError, Refusal
from stentor.base.files import PathLike, check_new_folder, make_folder
from stentor.base.messages import Message
from stentor.base.options import Reading, keywords
from stentor.base.progress import note, track
from stentor.corpus.each import map_recordings
from stentor.corpus.lists import parse_sex
from stentor.corpus.names import check_distinct, clean_name
from stentor.corpus.reader import AudioInput, AudioLike, CorpusInput, corpus_files, gather
from stentor.corpus.recording import Recording
from stentor.encoders.registry import Model, ModelLike, load_model
from stentor.forensics.case import Case, read_case
from stentor.forensics.exhibits import Exhibit, Source, examine, file_sha256
from stentor.forensics.far_end import read_far_ends
from stentor.forensics.population import SIDES, Population, Side, read_population
from stentor.forensics.weighing import Weigher, Weight
from stentor.recognition.extraction import Extractor, with_effort
from stentor.recognition.talkers import doubt_one_person

MAX_RECORDINGS = 50  # on each side, since all their speech is held for the report
MAX_COMPARISONS = 200  # known speakers times questioned recordings


@dataclass(frozen=True, eq=False)
class KnownSpeaker:
    """`doubt` is that the exhibits are all one person's."""

    name: str | None
    sex: str | None
    exhibits: tuple[Exhibit, ...]
    doubt: str | None


@dataclass(frozen=True, eq=False)
class Finding(Weight, Result):
    """One questioned recording against one known speaker."""

    questioned: Exhibit
    speaker: KnownSpeaker

    def _row(self) -> dict[str, object]:
        names = {"file": self.questioned.recording.name, "speaker": self.speaker.name}
        figures = {"score": self.score, "log10_lr": self.log10_lr}
        return {**names, **figures, "validated": self.obstacle is None}


@dataclass(frozen=True, eq=False)
class Comparison(Result):
    """`matrix` has a row for each questioned recording, with a finding for each of the `speakers`.

    `unused` has the known recordings that were refused, and `sources` all that were given.
    `documents` has the SHA-256 of the case file, and of the lists and label files that were read.
    """

    speakers: tuple[KnownSpeaker, ...]
    matrix: tuple[tuple[Finding, ...] | Refusal, ...]
    unused: tuple[Refusal, ...]
    model: Model
    population: Population | None
    sex: str | None
    one_talker: bool
    case: Case
    sources: Mapping[Side, tuple[Source, ...]]
    documents: Mapping[Path, str]
    made: datetime

    @property
    def findings(self) -> tuple[Finding | Refusal, ...]:
        """The matrix, row by row. A refused recording stands once."""
        rows = ([row] if isinstance(row, Refusal) else row for row in self.matrix)
        return tuple(each for row in rows for each in row)

    def columns(self) -> Columns:
        return columns_of(self.findings)

    @property
    def known(self) -> tuple[Exhibit, ...]:
        return tuple(exhibit for speaker in self.speakers for exhibit in speaker.exhibits)

    @property
    def questioned(self) -> list[Exhibit]:
        return [row[0].questioned for row in self.matrix if not isinstance(row, Refusal)]

    @property
    def inputs(self) -> list[Path]:
        """Every file that was read."""
        sources = [*self.sources["known"], *self.sources["questioned"]]
        if self.population:
            sources += self.population.sources
            sources += [far_end.source for far_end in self.population.far_ends.values()]
        return [*self.documents, *filter(None, (source.recording.path for source in sources))]

    def export(self, folder: PathLike) -> list[Path]:
        """Write the speech that was used, as ``known-1-NAME.wav`` and so on, to a new folder."""
        make_folder(check_new_folder(folder))
        written = []
        for side, exhibits in zip(SIDES, (self.known, self.questioned), strict=True):
            for number, exhibit in enumerate(exhibits, 1):
                name = f"{side}-{number}-{Path(exhibit.recording.name).stem}.wav"
                written.append(Path(folder, name))
                exhibit.export(written[-1])
        return written


@keywords
def compare(
    known: AudioInput | Mapping[str, AudioInput],
    questioned: AudioInput,
    *,
    case: Case | PathLike | None = None,
    population: CorpusInput | None = None,
    known_via: AudioLike | None = None,
    questioned_via: AudioLike | None = None,
    sex: str | None = None,
    model: ModelLike | None = None,
    one_talker: bool = False,
    device: str = "cpu",
    executor: Executor | None = None,
    **reading: Unpack[Reading],
) -> Comparison:
    """Weigh each questioned recording against each known speaker.

    `known` is one person's recordings. For several people, map their names to their recordings,
    or label each `Recording` with its `speaker`. `case` holds the details for the report.

    `population` is a corpus of the other people who might have spoken. The ratio is calibrated
    and validated on it; without it, the ratio rests on the model's general calibration. Only its
    speakers of the known speaker's `sex` count, which is judged from pitch unless given.
    `known_via` and `questioned_via` are recordings of `write_population_script`'s output, made
    through that side's real channel.

    `channel` and the like apply to both sides. To choose for one recording, or by times, pass a
    `Recording` or see `select_label`.
    """
    details = case if isinstance(case, Case) else read_case(case) if case else Case()
    sex = parse_sex(sex) if sex else None
    read = partial(gather, **reading)
    if isinstance(known, Mapping):
        known = [replace(r, speaker=name) for name, own in known.items() for r in read(own)]
    given: dict[Side, list[Recording]] = {
        "known": _named(with_effort(read(known))),
        "questioned": with_effort(read(questioned)),
    }
    _check_size(*given.values())
    recordings = [*given["known"], *given["questioned"]]
    for key in details.exhibits.keys() - {details.entry_for(r.name) for r in recordings}:
        note(f"the case describes an exhibit {key}, and no recording of that name is used")
    others = read_population(population) if population else []
    far_ends = read_far_ends(others, {"known": known_via, "questioned": questioned_via}, executor)
    exact = load_model(model, device=device, precision="float")  # the same on every machine
    extractor = Extractor(exact, one_talker=one_talker)
    examined = list(map_recordings(partial(examine, extractor), recordings, "Examining", executor))
    of_known, asked = examined[: len(given["known"])], examined[len(given["known"]) :]
    speakers = _speakers(extractor.model, given["known"], of_known, sex)
    asked = [each if isinstance(each, Refusal) else _unless_copy(each, speakers) for each in asked]
    exhibits = [each for each in examined if isinstance(each, Exhibit)]
    relevant = Population(extractor, others, exhibits, far_ends, executor) if others else None
    return Comparison(
        speakers,
        tuple(_weigh(Weigher(extractor.model, relevant), speakers, asked)),
        tuple(each for each in of_known if isinstance(each, Refusal)),
        extractor.model,
        relevant,
        sex,
        one_talker,
        details,
        {side: tuple(map(Source.of, own)) for side, own in given.items()},
        _documents([case, population, *(r.extra.get("labels") for r in recordings)]),
        datetime.now().astimezone(),
    )


def _named(known: Sequence[Recording]) -> list[Recording]:
    """Give every known recording its speaker's name, or none of them any."""
    names = dict.fromkeys(clean_name(r.speaker) for r in known if r.speaker is not None)
    check_distinct(names)
    if len(names) > 1 and (nameless := [r for r in known if r.speaker is None]):
        raise OptionError(f"{nameless[0].name} has no speaker, and there are several known ones")
    only = next(iter(names), None)
    return [replace(r, speaker=clean_name(r.speaker) if r.speaker else only) for r in known]


def _check_size(known: Sequence[Recording], questioned: Sequence[Recording]) -> None:
    if max(len(known), len(questioned)) > MAX_RECORDINGS:
        raise OptionError(f"a comparison takes at most {MAX_RECORDINGS} recordings on each side")
    if len({recording.speaker for recording in known}) * len(questioned) > MAX_COMPARISONS:
        raise OptionError(
            f"known speakers times questioned recordings may be at most {MAX_COMPARISONS}"
        )


def _speakers(
    model: Model,
    recordings: Sequence[Recording],
    examined: Sequence[Exhibit | Refusal],
    sex: str | None,
) -> tuple[KnownSpeaker, ...]:
    groups: dict[str | None, list[Exhibit | Refusal]] = {}
    for recording, result in zip(recordings, examined, strict=True):
        groups.setdefault(recording.speaker, []).append(result)
    speakers = []
    for name, results in groups.items():
        if isinstance(first := results[0], Refusal) and all(type(r) is Refusal for r in results):
            whose = f"recording of {name}" if name else "known recording"
            raise RecordingError(t"no {whose} can be used; {first.as_error()}")
        exhibits = _distinct([each for each in results if isinstance(each, Exhibit)])
        labelled = next(filter(None, (exhibit.recording.sex for exhibit in exhibits)), None)
        doubt = doubt_one_person(model, [(e.recording.name, e.voiceprint) for e in exhibits])
        speakers.append(KnownSpeaker(name, sex or labelled, exhibits, doubt))
    for one, other in combinations(speakers, 2):
        sounds = {exhibit.speech.digest for exhibit in one.exhibits}
        if both := [e.recording.name for e in other.exhibits if e.speech.digest in sounds]:
            raise OptionError(f"{both[0]} is given for both {one.name} and {other.name}")
    return tuple(speakers)


def _distinct(exhibits: Sequence[Exhibit]) -> tuple[Exhibit, ...]:
    kept: dict[bytes, Exhibit] = {}
    for exhibit in exhibits:
        if kept.setdefault(exhibit.speech.digest, exhibit) is not exhibit:
            note(f"{exhibit.recording.name} repeats another known recording, and counts once")
    return tuple(kept.values())


def _unless_copy(questioned: Exhibit, speakers: Sequence[KnownSpeaker]) -> Exhibit | Refusal:
    known = (exhibit for speaker in speakers for exhibit in speaker.exhibits)
    if twin := next(filter(questioned.overlaps, known), None):
        cause = f"it holds the same audio as the known {twin.recording.name}, so it proves nothing"
        return Refusal(
            questioned.recording.name, Message(cause, "same-audio", known=twin.recording.name)
        )
    return questioned


def _weigh(
    weigher: Weigher, speakers: Sequence[KnownSpeaker], questioned: Sequence[Exhibit | Refusal]
) -> Iterator[tuple[Finding, ...] | Refusal]:
    def finding(exhibit: Exhibit, speaker: KnownSpeaker) -> Finding:
        weight = weigher.weigh([e.heard for e in speaker.exhibits], exhibit.heard, speaker.sex)
        return Finding(**vars(weight), questioned=exhibit, speaker=speaker)

    for each in track(questioned, "Comparing", len(questioned)):
        yield each if isinstance(each, Refusal) else tuple(finding(each, s) for s in speakers)


def _documents(given: Sequence[object]) -> dict[Path, str]:
    paths = corpus_files([each for each in given if isinstance(each, str | os.PathLike)], [])
    return {path.absolute(): digest for path in paths if (digest := file_sha256(path))}
