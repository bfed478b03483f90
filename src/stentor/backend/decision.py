"""From likelihood ratios to a decision, by Bayes' rule."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from stentor.base.arrays import Flags, Floats
from stentor.base.errors import OptionError
from stentor.base.options import CONFIDENCE, PRIOR

Decision = Literal["match", "inconclusive", "no-match"]


@dataclass(frozen=True)
class Rule:
    """`prior` is the chance that the voice is any of the candidates, who share it equally.

    A match needs a posterior of `confidence` for one candidate, and a no-match the same for a
    stranger.
    """

    prior: float = PRIOR
    confidence: float = CONFIDENCE

    def __post_init__(self) -> None:
        if not 0 < self.prior <= 1:
            raise OptionError(f"the prior must be above 0 and at most 1, not {self.prior}")
        if not 0.5 < self.confidence < 1:
            raise OptionError(f"the confidence must be between 0.5 and 1, not {self.confidence}")

    def posteriors(self, log10_ratios: Floats) -> Floats:
        """Each candidate's probability. What they leave of 1 is a stranger's."""
        weights = np.exp(log10_ratios * np.log(10)) * (self.prior / len(log10_ratios))
        return weights / (weights.sum() + (1 - self.prior))

    def decide(self, posteriors: Floats, whisper: Flags | None = None) -> Decision:
        """No candidate whose trial has a `whisper` on either side is ever ruled out."""
        if posteriors.max() >= self.confidence:
            return "match"
        stranger = 1 - posteriors.sum() >= self.confidence
        return "no-match" if stranger and not np.any(whisper) else "inconclusive"

    def needed(self, candidates: int) -> float:
        """The log10 ratio that a match needs, where all other candidates are ruled out."""
        odds = self.confidence / (1 - self.confidence) * (1 - self.prior) / self.prior
        return float(np.log10(max(odds * candidates, 1)))

    def can_match(self, candidates: int, highest: float, lowest: float) -> bool:
        """Whether even the strongest evidence within the bounds would make a match."""
        share = self.prior / candidates
        rest = share * (candidates - 1) * lowest + 1 - self.prior
        return share * highest / (share * highest + rest) >= self.confidence
