"""Why an answer is "cannot tell", and what would help."""

from typing import Literal

import numpy as np

from stentor.backend.calibration import Matches
from stentor.backend.decision import Rule
from stentor.backend.scoring import Backend, Weighed
from stentor.backend.voiceprint import Voiceprint
from stentor.base.messages import Message
from stentor.base.wording import times

Reason = Literal["whisper", "alike", "many", "degraded", "short", "effort", "borderline"]

IN_WORDS: dict[Reason, str] = {
    "whisper": "whispered",
    "alike": "fits several people",
    "many": "more evidence needed",
    "degraded": "too degraded",
    "short": "too short",
    "effort": "not enrolled at this effort",
    "borderline": "borderline",
}
NOTABLE_LOSS = 0.2  # a cause that takes less from the log of a trial's separation is not blamed


def explain(
    backend: Backend, weighed: Weighed, best: int, rule: Rule, probe: Voiceprint, name: str
) -> tuple[Reason, str]:
    """The reason and the remedy. `best` is the place of the likeliest candidate, `name`."""
    matches, log10_lrs, via = weighed
    count, needed = len(log10_lrs), rule.needed(len(log10_lrs))
    if log10_lrs[best] >= needed and np.sum(log10_lrs > 0) > 1:
        return "alike", (
            "the voice fits more than one of the known people; enrol more of each, "
            "or check that one person is not enrolled under two names"
        )
    if log10_lrs[best] >= Rule().needed(1):
        among = t"among {count:,} people; narrow them with {'among':option}"
        where = among if count > 1 else "at this prior"
        return "many", Message(t"a name needs {times(needed)} to 1 or more {where}")
    if matches.whisper[best]:
        return "whisper", "a whisper says little of the voice; use voiced speech on both sides"
    losses = backend.calibration.losses(matches[np.array([best])])
    cause = max(losses, key=lambda each: losses[each][0])
    if losses[cause][0] < NOTABLE_LOSS:
        return "borderline", (
            "the voice is neither near enough nor far enough; a longer recording would help, "
            "and so would enrolments from another day"
        )
    # A shout makes voices alike as a bad channel does, so the gap is blamed wherever it counts.
    if cause == "effort" or (
        cause == "degraded" and _is_clear(matches, best) and probe.effort.loud
    ):
        wanted = "shouting" if probe.effort.level > 0.25 else "speaking calmly"
        if losses["effort"][0] > NOTABLE_LOSS / 2:
            return "effort", f"enrol a few seconds of each person {wanted}, starting with {name}"
    if cause == "short":
        return (
            "short",
            "three seconds of speech or more would help, and ten of each enrolled person",
        )
    return "degraded", (
        "the channel or the noise leaves too little of the voice; "
        + (
            f"a longer recording would help, and so would enrolments that came over {via}"
            if via
            else "use a better recording, or teach the store your radio with `stentor soundcheck`"
        )
    )


def _is_clear(matches: Matches, trial: int) -> bool:
    return bool(matches.kind[trial] == 0)
