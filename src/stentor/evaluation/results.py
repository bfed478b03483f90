"""What `evaluate` gives: the figures of each condition."""

from dataclasses import dataclass

from stentor.base.display import Result
from stentor.evaluation.scores import RATIO_COLUMN
from stentor.stats.metrics import Ranking


@dataclass(frozen=True)
class ConditionFigures(Result):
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


@dataclass(frozen=True, eq=False)
class Evaluation(Result):
    """`conditions` starts with all trials. Those with both classes have `rankings`, to plot."""

    file: str
    column: str
    conditions: list[ConditionFigures]
    rankings: dict[ConditionFigures, Ranking]
    notes: list[str]
    dcf_prior: float
    resamples: int
    seed: int

    @property
    def has_ratios(self) -> bool:
        """Whether the scores are log10 likelihood ratios, whose calibration can be judged."""
        return self.column == RATIO_COLUMN
