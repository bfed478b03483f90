"""One line of an evaluation, and what its reader must be told about the figures."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from stentor.evaluation.bootstrap import MIN_SPEAKERS
from stentor.evaluation.scores import RATIO_COLUMN, Scores
from stentor.stats.metrics import Ranking

REVERSED_BELOW = 0.4  # the chance that a same-speaker trial outscores a different-speaker one


@dataclass(frozen=True)
class Condition:
    """The figures of the trials that have the value `condition` in the column `by`.

    For all trials, `by` is None and `condition` is ``all``. `eer` is a fraction. Each ``_low``
    and ``_high`` pair is a 95% interval. What cannot be measured is None. `unscored` trials are
    among the `targets` and `nontargets`.
    """

    by: str | None
    condition: str
    targets: int
    nontargets: int
    unscored: int
    speakers: int | None
    eer: float | None = None
    eer_low: float | None = None
    eer_high: float | None = None
    min_dcf: float | None = None
    min_dcf_low: float | None = None
    min_dcf_high: float | None = None
    cllr: float | None = None
    cllr_low: float | None = None
    cllr_high: float | None = None
    min_cllr: float | None = None
    min_cllr_low: float | None = None
    min_cllr_high: float | None = None

    @property
    def label(self) -> str:
        return "all trials" if self.by is None else f"{self.by}: {self.condition or '(empty)'}"

    def summary(self, gap: str = " ") -> dict[str, str | int]:
        """A table's row for people: rounded, with each interval a `gap` after its figure."""

        def cell(figure: str, scale: int, decimals: int) -> str:
            values = (getattr(self, figure + end) for end in ("", "_low", "_high"))
            value, low, high = ("" if v is None else f"{scale * v:.{decimals}f}" for v in values)
            return f"{value}{gap}({low}–{high})" if low else value or "–"

        return {
            "condition": self.label,
            "same": self.targets,
            "different": self.nontargets,
            "speakers": self.speakers or "–",
            "EER %": cell("eer", 100, 2),
            "minDCF": cell("min_dcf", 1, 3),
            "Cllr": cell("cllr", 1, 3),
            "min Cllr": cell("min_cllr", 1, 3),
        }


def score_notes(read: Scores, conditions: list[Condition], ranking: Ranking) -> Iterator[str]:
    has_ratios, whole = read.column == RATIO_COLUMN, conditions[0]
    if whole.unscored:
        taken = "a likelihood ratio of 1" if has_ratios else "the lowest score"
        yield f"{whole.unscored} of {len(read.target)} trials have no score, and count as {taken}"
    if read.unkeyed:
        yield f"scored trials that are not in the key were left out: {read.unkeyed}"
    if not has_ratios:
        yield f"{read.column} is taken for a raw score, so Cllr is withheld"
    if whole.cllr == np.inf:
        yield "Cllr is infinite, because a ratio of 0 or infinity points the wrong way"
    if ranking.targets @ (ranking.nontargets.cumsum() - ranking.nontargets / 2) < REVERSED_BELOW:
        yield "same-speaker trials score lower than the others; are the scores distances?"
    if one_sided := [c.label for c in conditions if c.eer is None]:
        yield f"no figures without both same- and different-speaker trials: {_some(one_sided)}"


def interval_notes(read: Scores, measured: list[Condition]) -> Iterator[str]:
    if measured[0].speakers is None:
        yield (
            "there are no intervals, because the speakers are unknown; add known_speaker and "
            "questioned_speaker, or known and questioned"
        )
        return
    if few := [c.label for c in measured if c.eer_low is None]:
        needed = f"same-speaker trials of {MIN_SPEAKERS} speakers"
        yield f"intervals need {needed}, so there are none for: {_some(few)}"
    if len(few) < len(measured) and not all(read.known_speakers + read.questioned_speakers):
        yield (
            "speakers were inferred from the same-speaker trials; "
            "the intervals are too narrow if those leave one person's recordings apart"
        )
    if perfect := [c.label for c in measured if c.eer_high == 0]:
        yield f"the classes do not overlap, so an interval of 0 to 0 is no bound: {_some(perfect)}"


def _some(labels: list[str], most: int = 5) -> str:
    return "; ".join(labels[:most]) + (f"; and {len(labels) - most} more" * (len(labels) > most))
