"""Each condition against the same speakers' neutral speech: paired t-tests over speakers."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from stentor.base.arrays import Floats

ALL = "all"  # in place of a sex


@dataclass(frozen=True)
class SpeakerMean:
    """One speaker's mean of `count` recordings or phones, and what it is in neutral speech."""

    speaker: str
    sex: str | None
    condition: str
    measure: str
    count: int
    value: float
    neutral: float | None


@dataclass(frozen=True)
class Contrast:
    """The mean over `speakers`, and the change from neutral in the `paired` ones who have both.

    `scale` says whether `change`, with its 95% interval from `low` to `high`, is a ``difference``
    or a ``ratio``. `p` is that of a paired t-test, on logarithms for a ratio. `p_holm` allows for
    all the tests of one sex in the table. What is undefined is None.
    """

    condition: str
    sex: str
    measure: str
    speakers: int
    mean: float
    paired: int
    scale: str
    change: float | None
    low: float | None
    high: float | None
    p: float | None
    p_holm: float | None = None


def contrast(means: Sequence[SpeakerMean], ratios: Collection[str]) -> list[Contrast]:
    """Summarise speakers all together, and by sex. The measures in `ratios` change by a factor."""
    contrasts = []
    for sex in (ALL, "f", "m"):
        groups = defaultdict(list)
        for mean in means:
            if sex in (ALL, mean.sex):
                groups[mean.condition, mean.measure].append(mean)
        family = [_summarise(group, sex, group[0].measure in ratios) for group in groups.values()]
        adjusted = holm([math.nan if c.p is None else c.p for c in family])
        contrasts += [replace(c, p_holm=_defined(p)) for c, p in zip(family, adjusted, strict=True)]
    return contrasts


def _summarise(group: Sequence[SpeakerMean], sex: str, ratio: bool) -> Contrast:
    pairs = np.array([(m.value, m.neutral) for m in group if m.neutral is not None]).reshape(-1, 2)
    values, neutral = (np.log(pairs) if ratio else pairs).T
    test = t_test(values - neutral)
    change, low, high = (
        _defined(math.exp(min(x, 700)) if ratio else x) for x in (test.mean, test.low, test.high)
    )
    return Contrast(
        group[0].condition,
        sex,
        group[0].measure,
        len(group),
        float(np.mean([member.value for member in group])),
        len(pairs),
        "ratio" if ratio else "difference",
        change,
        low,
        high,
        _defined(test.p),
    )


def _defined(value: float) -> float | None:
    return None if math.isnan(value) else value


@dataclass(frozen=True)
class MeanChange:
    """The mean, its 95% interval, and the two-sided p of no change. Undefined ones are NaN."""

    mean: float
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan


def t_test(changes: Floats) -> MeanChange:
    """Student's one-sample test, which is the paired test on differences."""
    from scipy.special import stdtr, stdtrit

    mean = float(changes.mean()) if len(changes) else math.nan
    if len(changes) < 2 or not np.ptp(changes):
        return MeanChange(mean)
    freedom = len(changes) - 1
    error = float(changes.std(ddof=1) / np.sqrt(len(changes)))
    reach = float(stdtrit(freedom, 0.975)) * error
    return MeanChange(
        mean, mean - reach, mean + reach, float(2 * stdtr(freedom, -abs(mean) / error))
    )


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust a family of tests for their number (Holm 1979). NaN is no test, and stays NaN."""
    adjusted = np.array(p_values, float)
    order = np.argsort(adjusted)[: np.isfinite(adjusted).sum()]
    adjusted[order] = np.maximum.accumulate(adjusted[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()
