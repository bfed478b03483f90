"""The judge stage: the people to choose from, and the answer for one voiceprint."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict, Unpack

import numpy as np

from stentor.backend.decision import Decision, Rule
from stentor.backend.link import LinkScorer
from stentor.backend.profiles import by_speaker, profiles_of
from stentor.backend.scoring import Backend, Basis, Scorer, Weighed
from stentor.backend.shortlist import Shortlist
from stentor.backend.voiceprint import Known, Voiceprint
from stentor.base.arrays import Floats, Ints
from stentor.base.display import Result, row_of
from stentor.base.errors import CorpusError, OptionError
from stentor.base.files import PathLike
from stentor.base.messages import Message
from stentor.base.options import Deciding, Reading, only
from stentor.corpus.each import map_usable
from stentor.corpus.names import clean_name
from stentor.corpus.reader import CorpusInput, read_corpus, with_raw_format
from stentor.encoders.registry import ModelLike, load_model
from stentor.recognition.binding import backend_of, links_of
from stentor.recognition.extraction import Extractor, with_effort
from stentor.recognition.migration import current_store
from stentor.recognition.reasons import Reason, explain
from stentor.store.connection import store_path

OUT_OF_REACH = "match-out-of-reach"
ALIKE = "sounds-like-another"

NOTES = {
    "narrowband": "telephone-band audio, which carries less of the voice",
    "noisy": "there is much noise behind the speech",
    "clipped": "the recording was overloaded, and is distorted",
    "damaged": "a part of the file could not be decoded",
    "shortened": "only the first five minutes of speech were used; `stentor scan` reads it all",
    "whisper": "a whisper says little of the voice, and never rules anybody out",
    "scream": "screams are outside what was validated",
    "duplicate": "this audio was enrolled before, and counts once",
    ALIKE: "the voice matches another enrolled speaker, who may be the same person",
    OUT_OF_REACH: Message(
        t"among so many speakers, even the strongest evidence that the data support cannot make "
        t"a match; narrow them with {'among':option}"
    ),
}


@dataclass(frozen=True)
class Candidate:
    """`log10_lr` weighs "this speaker" against "another speaker of the same sex".

    `probability` is the posterior, given the prior and the other candidates. `score` is the
    encoder's own, and means nothing by itself.
    """

    speaker: str
    score: float
    log10_lr: float
    probability: float


@dataclass(frozen=True)
class Identification(Result):
    """Only a ``match`` sets `speaker`. `calibration` says what the ratios rest on.

    An ``inconclusive`` answer has its `reason`, and a `remedy` in plain words. `via` names the
    sound check of the link that the recording came over.
    """

    file: str
    decision: Decision
    speaker: str | None
    effort: str
    speech_seconds: float
    candidates: tuple[Candidate, ...]
    calibration: Basis
    notes: tuple[str, ...]
    reason: Reason | None = None
    remedy: str | None = None
    via: str | None = None

    def _row(self) -> dict[str, object]:
        """In a table, the best candidate stands for them all."""
        row: dict[str, object] = {}
        for name, value in vars(self).items():
            if name != "candidates":
                row[name] = value
            elif value:
                best = row_of(value[0])
                row |= {"candidate": best.pop("speaker"), **best}
        return row


@dataclass(frozen=True, eq=False)
class Gallery:
    """Speakers' names, and the scorer that has their profiles in the same order."""

    names: Sequence[str]
    scorer: Scorer

    def extractor(self, *, one_talker: bool = False, measured: bool = False) -> Extractor:
        """Makes voiceprints with the embeddings that trials against these speakers need."""
        backend, profiles = self.scorer.backend, self.scorer.profiles
        measured |= backend.calibration.NEEDS_QUESTIONED_SELF_SCORE
        extractor = Extractor(backend.model, one_talker=one_talker)
        return extractor.against(profiles.conditions, measured=measured)

    def judge(self, file: str, probe: Voiceprint, rule: Rule, top: int) -> Identification:
        """Score, calibrate and decide. `top` candidates are listed, or all for 0."""
        backend, (places, weighed) = self.scorer.backend, self._weigh(probe, top)
        matches, ratios, via = weighed
        scores, posteriors = matches.score, rule.posteriors(ratios)
        decision = rule.decide(posteriors, matches.whisper)
        order = _best(ratios[: len(places)], top)
        candidates = tuple(
            Candidate(
                self.names[places[i]],
                *(round(float(x[i]), 4) for x in (scores, ratios, posteriors)),
            )
            for i in order
        )
        reason = remedy = None
        if decision == "inconclusive":
            best = int(order[0])
            reason, remedy = explain(backend, weighed, best, rule, probe, candidates[0].speaker)
        in_reach = rule.can_match(len(ratios), backend.bounds.highest, backend.bounds.lowest)
        return Identification(
            file,
            decision,
            candidates[0].speaker if decision == "match" else None,
            probe.effort.label,
            probe.seconds,
            candidates,
            "soundcheck" if via else backend.basis(int(matches.kind[order[0]])),
            probe.notes + (() if in_reach else (OUT_OF_REACH,)),
            reason,
            remedy,
            via,
        )

    def _weigh(self, probe: Voiceprint, top: int) -> tuple[Ints, Weighed]:
        scorer = self.scorer
        if self._shortlist.serves(top) and not (
            isinstance(scorer, LinkScorer) and scorer.link_of(probe)
        ):
            return self._shortlist.weigh(probe, top)
        return np.arange(len(self.names)), self.scorer.weigh(probe)

    @cached_property
    def _shortlist(self) -> Shortlist:
        return Shortlist(self.scorer)


class Stored(TypedDict, total=False):
    """`via` names the sound check of the link that all recordings came over, or is ``none``."""

    store: PathLike | None
    via: str | None
    model: ModelLike | None


class Choosing(Stored, total=False):
    """The candidates: the people of `store` or of the corpus `known`, or those of them `among`."""

    known: CorpusInput | None
    among: Sequence[str] | None


class NamingOptions(Choosing, Deciding, Reading):
    """The options of every job that names speakers."""


def choice_of(options: NamingOptions) -> Choosing:
    known = with_raw_format(options.get("known"), only(Reading, options))
    return only(Choosing, options) | {"known": known}


def open_gallery(executor: Executor | None = None, **choice: Unpack[Choosing]) -> Gallery:
    """Read a store once, or embed the speakers of `known`.

    Everyone still teaches the compensation, so a speaker's ratio does not depend on `among`.
    """
    store, known, among = choice.get("store"), choice.get("known"), choice.get("among")
    via, model = choice.get("via"), choice.get("model")
    if store is not None and known is not None:
        raise OptionError("give a store or known speakers, but not both")
    roster = [among] if isinstance(among, str) else among
    names = None if roster is None else list(dict.fromkeys(map(clean_name, roster)))
    if names == []:
        raise OptionError("the roster names nobody")
    if known is not None:
        if via is not None:
            raise OptionError(
                t"a sound check belongs to a store, so {'via':option} cannot go "
                t"with {'known':option}"
            )
        return _from_corpus(known, names, model, executor)
    with current_store(store_path(store), model, executor) as (opened, loaded):
        names, profiles = opened.profiles(names)
        backend, links = backend_of(opened, loaded), links_of(opened, loaded, via)
        return Gallery(names, LinkScorer(backend, profiles, names, links, forced=via is not None))


def _from_corpus(
    known: CorpusInput, names: list[str] | None, model: ModelLike | None, executor: Executor | None
) -> Gallery:
    recordings = with_effort(read_corpus(known, needs=["speaker"]))
    extractor = Extractor(load_model(model))
    found = map_usable(extractor.voiceprint, recordings, "Learning the known voices", executor)
    speakers = by_speaker(Known.of(*pair) for pair in found)
    if not speakers:
        raise CorpusError("none of the known speakers' recordings could be used")
    names = names or list(speakers)
    if absent := [name for name in names if name not in speakers]:
        raise OptionError(
            f"{absent[0]} is not among the known speakers", "not-enrolled", name=absent[0]
        )
    backend = Backend(extractor.model, list(speakers.values()))
    return Gallery(names, Scorer(backend, profiles_of(speakers[name] for name in names)))


def _best(ratios: Floats, top: int) -> Ints:
    chosen = (
        np.argpartition(-ratios, top)[:top] if 0 < top < len(ratios) else np.arange(len(ratios))
    )
    return chosen[np.lexsort((chosen, -ratios[chosen]))]
