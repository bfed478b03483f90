"""Putting the enrolled speakers' names to turns, by their own evidence and their voice's."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np

from stentor.audio.speech import MIN_SPEECH_SECONDS
from stentor.backend.decision import Decision, Rule
from stentor.backend.voiceprint import Voiceprint
from stentor.base.wording import EVEN
from stentor.diarization.clustering import resegment
from stentor.diarization.diarizer import Turn
from stentor.recognition.gallery import Gallery, Identification

BREATH_SECONDS = 1.0
CANDIDATES = 5  # whoever is not among a voiceprint's likeliest few is not favoured by it


@dataclass(frozen=True)
class Naming:
    """`log10_lr` is the evidence on `candidate`, who is the speaker only in a ``match``."""

    decision: Decision = "inconclusive"
    candidate: str | None = None
    log10_lr: float | None = None
    via: str | None = None

    @property
    def speaker(self) -> str | None:
        return self.candidate if self.decision == "match" else None


@dataclass(frozen=True, eq=False)
class Namer:
    gallery: Gallery
    rule: Rule

    def name(
        self, turns: Iterable[Turn], voices: Mapping[int, Voiceprint]
    ) -> Iterator[tuple[Turn, Naming]]:
        """Pair each turn with its naming, or its parts where it holds two people after all."""
        judged = cache(lambda voice: self._judge(voices[voice]))
        parts = [part for turn in turns for part in self._parts(turn)]
        found = [self._naming(p, judged(p.voice)) if p.voice in voices else Naming() for p in parts]
        steps = list(pairwise(range(len(parts))))
        for sure, other in (*steps, *(step[::-1] for step in reversed(steps))):
            if _goes_on(parts[sure], found[sure], parts[other], found[other]):
                found[other] = replace(found[other], decision="match")
        return zip(parts, found, strict=True)

    def _judge(self, voiceprint: Voiceprint) -> Identification:
        return self.gallery.judge("", voiceprint, self.rule, CANDIDATES)

    def _parts(self, turn: Turn) -> list[Turn]:
        """An enrolled person's profile can show a change of speaker that the clustering missed."""
        pieces, prior = turn.pieces, self.rule.prior
        if len(pieces) == 1 or turn.voiceprint is None:
            return [turn]
        found = [_ratios(self._judge(p.voiceprint)) if p.voiceprint else {} for p in pieces]
        names = list(dict.fromkeys(name for own in found for name in own))
        ratios = [[*(own.get(name, min([0, *own.values()])) for name in names), 0] for own in found]
        shares = np.append(np.full(len(names), prior / len(self.gallery.names)), 1 - prior)
        states = resegment(pieces, np.array(ratios, float), shares / shares.sum()).argmax(axis=1)
        edges = [0, *(np.flatnonzero(np.diff(states)) + 1).tolist(), len(pieces)]
        return [replace(turn, pieces=pieces[first:stop]) for first, stop in pairwise(edges)]

    def _naming(self, turn: Turn, voice: Identification) -> Naming:
        """Weigh a turn with the whole of the voice to which it `belongs`.

        Among thousands of turns, some of a stranger's will be a match, so the voice must favour
        the speaker too. A turn that is too brief for `identify` follows a voice that is a match.
        """
        belongs = turn.chance >= self.rule.confidence
        if turn.voiceprint is None:
            decision = voice.decision if belongs else "inconclusive"
            return Naming(decision, voice.candidates[0].speaker, 0.0, voice.via)
        own = self._judge(turn.voiceprint)
        name, ratio = own.candidates[0].speaker, own.candidates[0].log10_lr
        support = max(_ratios(voice).get(name, 0.0), 0.0)
        brief = turn.voiceprint.seconds < MIN_SPEECH_SECONDS
        follows = brief and belongs and voice.speaker == name and ratio > 0
        if follows or (own.speaker and (support > 0 or not belongs)):
            return Naming("match", name, ratio, own.via)
        decision = "no-match" if own.decision == "no-match" else "inconclusive"
        return Naming(decision, name, min(ratio, support), own.via)


def _goes_on(turn: Turn, naming: Naming, neighbour: Turn, leaning: Naming) -> bool:
    """Whether a named speaker only drew breath, and what they said next favours them too."""
    gap = max(turn.start - neighbour.end, neighbour.start - turn.end)
    alike = turn.voice == neighbour.voice and naming.speaker == leaning.candidate
    return alike and gap < BREATH_SECONDS and (leaning.log10_lr or 0) >= EVEN


def _ratios(answer: Identification) -> dict[str, float]:
    return {each.speaker: each.log10_lr for each in answer.candidates}
