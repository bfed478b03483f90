"""Putting the enrolled speakers' names to turns, by their own evidence and their voice's."""

from dataclasses import dataclass

from stentor.backend.decision import Decision, Rule
from stentor.diarization.diarizer import Block, Turn
from stentor.recognition.gallery import Gallery, Identification

CANDIDATES = 5  # whoever is not among a voiceprint's likeliest few is not favoured by it


@dataclass(frozen=True)
class Naming:
    """`log10_lr` is the evidence on `candidate`, who is the speaker only in a ``match``."""

    decision: Decision = "inconclusive"
    candidate: str | None = None
    log10_lr: float | None = None

    @property
    def speaker(self) -> str | None:
        return self.candidate if self.decision == "match" else None


def name_turns(gallery: Gallery, rule: Rule, block: Block) -> list[Naming]:
    """Name the turns of a block, and then its overlaps."""
    voices = {n: gallery.judge("", each, rule, CANDIDATES) for n, each in block.voices.items()}
    return [
        _naming(turn, gallery, rule, voices[turn.voice]) if turn.voice in voices else Naming()
        for turn in (*block.turns, *block.overlaps)
    ]


def _naming(turn: Turn, gallery: Gallery, rule: Rule, voice: Identification) -> Naming:
    """Among thousands of turns, some of a stranger's will be a match, so the whole voice must
    favour the speaker too. And where the whole voice is a match, a turn need only favour them."""
    belongs = turn.chance >= rule.confidence
    if turn.voiceprint is None:
        decision = voice.decision if belongs else "inconclusive"
        return Naming(decision, voice.candidates[0].speaker, 0.0)
    own = gallery.judge("", turn.voiceprint, rule, CANDIDATES)
    best = own.candidates[0]
    support = {each.speaker: each.log10_lr for each in voice.candidates}.get(best.speaker, 0.0)
    if (own.speaker and support > 0) or (
        belongs and voice.speaker == best.speaker and best.log10_lr > 0
    ):
        return Naming("match", best.speaker, best.log10_lr)
    ruled_out = own.decision == "no-match" and not voice.speaker
    return Naming(
        "no-match" if ruled_out else "inconclusive",
        best.speaker,
        min(best.log10_lr, support) if best.log10_lr > 0 else best.log10_lr,
    )
