"""Each condition against the same speakers' neutral speech, with the speaker as the unit."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from stentor.papers.lombard2009.analysis.paired import holm, t_test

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
