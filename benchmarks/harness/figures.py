"""The protocols' trials and figures. docs/protocols.md defines them.

EER and Cllr are computed here, and not by Stentor, which is what they measure.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.metrics import roc_curve

import stentor
from harness.corpora import Clip

type Figures = dict[str, float]


@dataclass(frozen=True)
class Answer:
    """What a system says of one recording. `log10_lr` is by enrolled speaker."""

    log10_lr: Mapping[str, float]
    named: str | None
    decision: str

    @classmethod
    def of(cls, result: stentor.Identification | stentor.Refusal | None) -> Self:
        if not isinstance(result, stentor.Identification):
            return cls({}, None, "refused")
        ratios = {candidate.speaker: candidate.log10_lr for candidate in result.candidates}
        return cls(ratios, result.speaker, result.decision)


class Tally:
    """Gathers a system's answers over all the folds."""

    def __init__(self) -> None:
        self._trials: list[tuple[object, ...]] = []
        self._tests: list[tuple[object, ...]] = []

    def add(self, clip: Clip, answer: Answer, sexes: Mapping[str, str]) -> None:
        """`sexes` is by enrolled speaker. One who was given no ratio scores a ratio of 1."""
        ratios = {name: answer.log10_lr.get(name, 0.0) for name in sexes}
        self._trials += [
            (clip.effort, name, clip.speaker, name == clip.speaker, ratio)
            for name, ratio in ratios.items()
            if sexes[name] == clip.sex
        ]
        right, wrong = answer.named == clip.speaker, answer.named not in (None, clip.speaker)
        best = max(ratios.values())
        self._tests.append(
            (clip.effort, clip.speaker in sexes, best, right, wrong, answer.decision)
        )

    def trials(self, effort: str | None = None) -> np.recarray:
        """A row for each same-sex pair of a recording and an enrolled speaker."""
        return _table(self._trials, "effort,known,questioned,target,log10_lr", effort)

    def tests(self, effort: str | None = None) -> np.recarray:
        """A row for each recording, with its best ratio."""
        return _table(self._tests, "effort,enrolled,log10_lr,right,wrong,decision", effort)

    def field_figures(self) -> dict[str, Figures]:
        """The figures of the field protocol, by effort."""
        figures = {}
        for effort in sorted(set(self.tests().effort)):
            trials, tests = self.trials(effort), self.tests(effort)
            own, strangers = tests[tests.enrolled], tests[~tests.enrolled]
            figures[str(effort)] = {
                "EER %": eer_percent(trials.target, trials.log10_lr),
                "Cllr": cllr(trials.target, trials.log10_lr),
                "named %": percent(own.right),
                "ruled out %": percent(own.decision == "no-match"),
                "misnamed %": max(percent(own.wrong), percent(strangers.wrong)),
                "refused %": percent(tests.decision == "refused"),
            }
        return figures


def _table(rows: list[tuple[object, ...]], names: str, effort: str | None) -> np.recarray:
    table = np.rec.fromrecords(rows, names=names)
    return table[table.effort == effort] if effort else table


def percent(flags: np.typing.ArrayLike) -> float:
    return 100 * float(np.mean(flags))


def eer_percent(target: np.ndarray, score: np.ndarray) -> float:
    false_alarm, hit, _ = roc_curve(target, score)
    return 100 * float(np.interp(0, false_alarm - (1 - hit), false_alarm))


def cllr(target: np.ndarray, log10_lr: np.ndarray) -> float:
    cost = np.logaddexp(0, np.where(target, -1, 1) * log10_lr * np.log(10)) / np.log(2)
    return float(cost[target].mean() + cost[~target].mean()) / 2
