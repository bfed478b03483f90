"""The relevant population: its recordings, and their voiceprints under a case's conditions."""

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from stentor.audio.speech import load_speech
from stentor.backend.profiles import is_female
from stentor.backend.site import Take
from stentor.backend.voiceprint import Condition, Known, QualityMeasures, Voiceprint
from stentor.base.batch import map_ordered
from stentor.base.errors import RecordingError, Refusal
from stentor.base.progress import note, track
from stentor.corpus.each import map_recordings
from stentor.corpus.names import name_key
from stentor.corpus.reader import CorpusInput, read_corpus
from stentor.corpus.recording import LABELS, Recording
from stentor.effort.estimate import Effort, estimate_effort
from stentor.forensics.exhibits import Exhibit, Source, anchored
from stentor.forensics.matched_conditions import Conditions, Heard, Imitation
from stentor.recognition.extraction import Extractor
from stentor.recognition.site_calibration import site_sample

Side = Literal["known", "questioned"]
SIDES: tuple[Side, Side] = ("known", "questioned")


@dataclass(frozen=True, eq=False)
class Member(Heard):
    """One recording, measured but not yet embedded. `digest` is that of its decoded sound."""

    recording: Recording
    digest: bytes

    @property
    def known(self) -> Known:
        return Known.of(self.recording, self.voiceprint)


@dataclass(frozen=True, eq=False)
class FarEnd:
    """The population as recorded through a real channel: the `heard` form of each one found."""

    source: Source
    heard: Mapping[int, Recording]  # by the recording's place in the population


class Population:
    """Each imitation of a recording is embedded once, however many comparisons need it.

    `sources` are all the recordings, and `speakers` the places of those that count, by speaker.
    `left_out` names the speakers who are in the case itself.
    """

    def __init__(
        self,
        extractor: Extractor,
        recordings: Sequence[Recording],
        exhibits: Sequence[Exhibit] = (),
        far_ends: Mapping[Side, FarEnd] | None = None,
        executor: Executor | None = None,
    ) -> None:
        self.sources = tuple(map(Source.of, recordings))
        self.far_ends = far_ends or {}
        self._extractor, self._executor = extractor, executor
        self._embedded: dict[tuple[Member, Imitation, Side], Voiceprint | None] = {}
        self._members = self._measure(dict(enumerate(recordings)))
        self._sides = dict.fromkeys(SIDES, self._members)
        for far_end in set(self.far_ends.values()):
            heard = self._measure(far_end.heard, quietly=True)
            self._sides |= {side: heard for side, own in self.far_ends.items() if own is far_end}
        self.speakers, self.left_out = self._group(exhibits)

    @property
    def sha256(self) -> str:
        """Of the files' contents and labels, in order, wherever the files are."""
        rows = [
            (s.sha256, *map(s.recording.label, LABELS), *s.recording.part) for s in self.sources
        ]
        return hashlib.sha256(json.dumps(rows).encode()).hexdigest()

    def takes(self, conditions: Conditions) -> list[list[Take]]:
        """The speakers of the known speaker's sex, with each recording as either side has it."""
        speakers = [
            [i for i in own if i in self._sides["known"]] for own in self._of_sex(conditions)
        ]
        places = [i for own in speakers for i in own]
        known = self._embed("known", conditions.known, places)
        efforts = {
            i: _as_in_the_case(member.voiceprint.effort, conditions.stated)
            for i, member in self._sides["questioned"].items()
        }
        places = [i for i in known if i in efforts and conditions.can_stand_in(efforts[i])]
        probes = {
            i: replace(probe, effort=_as_in_the_case(probe.effort, conditions.stated))
            for i, probe in self._embed("questioned", conditions.questioned, places).items()
        }
        takes = {
            i: Take(Known.of(self._members[i].recording, voiceprint), probes.get(i))
            for i, voiceprint in known.items()
        }
        return [found for own in speakers if (found := [takes[i] for i in own if i in takes])]

    def imitated(self, side: Side, conditions: Conditions) -> Imitation:
        """The steps that any of a side's recordings needed."""
        wanted = conditions.known if side == "known" else conditions.questioned
        places = (i for own in self._of_sex(conditions) for i in own if i in self._sides[side])
        steps = [wanted.needed_by(self._sides[side][i]) for i in places]
        noise = any(step.snr_db is not None for step in steps)
        telephone = any(step.telephone for step in steps)
        return Imitation(wanted.seconds, wanted.snr_db if noise else None, telephone)

    def _of_sex(self, conditions: Conditions) -> Iterator[list[int]]:
        for own in self.speakers.values():
            if is_female([self._members[i].known for i in own]) == conditions.female:
                yield own

    def _measure(
        self, recordings: Mapping[int, Recording], *, quietly: bool = False
    ) -> dict[int, Member]:
        label = "Reading the population"
        found = map_recordings(_measure, list(recordings.values()), label, self._executor)
        members = {}
        for place, member in zip(recordings, found, strict=True):
            if isinstance(member, Member):
                members[place] = member
            elif not quietly:
                member.report()
        return members

    def _group(self, exhibits: Sequence[Exhibit]) -> tuple[dict[str, list[int]], list[str]]:
        """A sound counts once, and nobody may be in both the case and the population."""
        sounds = {exhibit.speech.digest for exhibit in exhibits}
        files = {exhibit.sha256 for exhibit in exhibits}
        names = {name_key(name) for exhibit in exhibits if (name := exhibit.recording.speaker)}
        groups: dict[str, list[int]] = {}
        seen, involved = set(), set()
        for place, member in self._members.items():
            recording, speaker = member.recording, member.known.speaker
            whole = not (recording.spans or recording.channel or recording.track)
            same_file = whole and self.sources[place].sha256 in files
            if same_file or member.digest in sounds or name_key(speaker) in names:
                involved.add(speaker)
            elif member.digest not in seen:
                groups.setdefault(speaker, []).append(place)
            seen.add(member.digest)
        for name in sorted(involved):
            note(f"{name} is left out of the population, for being in this case")
        kept = {name: own for name, own in sorted(groups.items()) if name not in involved}
        return kept, sorted(involved)

    def _embed(
        self, side: Side, imitation: Imitation, places: Collection[int]
    ) -> dict[int, Voiceprint]:
        keys: dict[int, tuple[Member, Imitation, Side]] = {}
        for place in places:
            member = self._sides[side][place]
            steps = imitation.needed_by(member)
            # A known voiceprint holds all that a questioned one does.
            keys[place] = (
                member,
                steps,
                "known" if self._embedded.get((member, steps, "known")) else side,
            )
        missing = [key for key in keys.values() if key not in self._embedded]
        extractor = self._extractor
        if side == "questioned":
            extractor = replace(extractor.against(Condition, measured=True), one_talker=True)
        jobs = ((anchored(member.recording), steps) for member, steps, _ in missing)
        found = map_ordered(partial(_imitate, extractor), jobs, self._executor)
        for key, result in zip(missing, track(found, "Validating", len(missing)), strict=True):
            if isinstance(result, Refusal) and side == "known":
                note(t"{result.file} is left out of the validation: {result.error}")
            self._embedded[key] = None if isinstance(result, Refusal) else result
        return {place: v for place, key in keys.items() if (v := self._embedded[key])}


def read_population(corpus: CorpusInput) -> list[Recording]:
    """As many of a corpus's recordings as can teach anything."""
    return site_sample(read_corpus(corpus, needs=["speaker"]))


def _measure(recording: Recording) -> Member:
    speech = load_speech(recording)
    effort = estimate_effort(speech, recording.effort)
    facts = Condition.of(speech), speech.seconds, effort, QualityMeasures(), speech.notes
    return Member(Voiceprint({}, *facts), speech.quality.snr_db, recording, speech.digest)


def _imitate(extractor: Extractor, job: tuple[Recording, Imitation]) -> Voiceprint | Refusal:
    recording, imitation = job
    try:
        return extractor.of_speech(imitation.impose(load_speech(recording)), recording.effort)
    except RecordingError as error:
        return Refusal(recording.name, error.message)


def _as_in_the_case(effort: Effort, stated: bool) -> Effort:
    """A label of effort counts only where the questioned recording has one."""
    return effort if stated else Effort.detected(effort.heard, effort.pitch_hz, effort.notes)
