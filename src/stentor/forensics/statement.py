"""A finding in words. The terminal, the report and the record say the same."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from stentor.base.display import Result
from stentor.base.wording import count, times
from stentor.corpus.recording import Recording
from stentor.corpus.selection import format_times
from stentor.forensics.comparison import Comparison, Finding
from stentor.forensics.likeness import MODES
from stentor.forensics.population import SIDES
from stentor.forensics.validation import Validation

ENOUGH_SPEAKERS = 30
# The likelihood ratio at which each strength begins.
SCALE = (
    (1_000_000, "extremely strong"),
    (10_000, "very strong"),
    (1_000, "strong"),
    (100, "moderately strong"),
    (10, "moderate"),
    (2, "weak"),
)
MEASURES = {
    "self_score": "sameness of voices",
    "modulation_db": "clarity",
    "treble_db": "treble",
    "whisper": "whispering",
    "scream": "screaming",
    "cross_score": "shared channel",
    "effort_gap": "gap in effort",
}


@dataclass(frozen=True)
class Statement(Result):
    """`conclusion` can be read aloud. `speaker` is the known speaker's name, if they have one.

    Only a `validated` ratio has an interval, from `log10_lr_low` to `log10_lr_high`, and a verbal
    `strength`. Of any other, the first two `warnings` say why not, and what would do.
    """

    file: str
    selection: str
    log10_lr: float
    score: float
    conclusion: str
    strength: str | None
    validated: bool
    cllr: float | None
    model: str
    effort: str
    speech_seconds: float
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    speaker: str | None
    log10_lr_low: float | None
    log10_lr_high: float | None


def state(comparison: Comparison, finding: Finding) -> Statement:
    voiceprint, cautious = finding.questioned.voiceprint, finding.cautious_log10_lr
    low, high = (round(end, 4) for end in finding.interval) if finding.interval else (None, None)
    return Statement(
        finding.questioned.recording.name,
        shlex.join(_selection(finding.questioned.recording)),
        round(finding.log10_lr, 4),
        round(finding.score, 4),
        conclusion(finding),
        None if cautious is None else verbal_strength(cautious),
        finding.obstacle is None,
        round(finding.validation.figures.cllr, 4) if finding.validation else None,
        comparison.model.name,
        voiceprint.effort.label,
        float(voiceprint.seconds),
        voiceprint.notes,
        tuple(_warnings(comparison, finding)),
        finding.speaker.name,
        low,
        high,
    )


def conclusion(finding: Finding, recording: str = "the questioned recording") -> str:
    """Whole sentences, with no symbol or term of art."""
    ratio, cautious = finding.log10_lr, finding.cautious_log10_lr
    people = [finding.speaker.name or "the known speaker", "another person of the same sex"]
    favoured, other = people if ratio >= 0 else reversed(people)
    speaker = f"the speaker in {recording} is {favoured}"
    evidence = (
        f"voice evidence is about equally probable whether {speaker} or {other}."
        if times(ratio) == "1"
        else f"voice evidence is about {times(ratio)} times more probable if {speaker} than if it "
        f"is {other}."
    )
    if finding.interval is None or cautious is None:
        return (
            "This result is not validated, so it supports no conclusion in court. "
            f"As a lead for an inquiry only, the {evidence}"
        )
    if times(ratio) == "1":
        return f"The {evidence} The findings support neither view."
    doubt = "Allowing for the limited number of people on whom the method was tested,"
    if not (strength := _strength(cautious)):
        weakest = f"be as low as {times(cautious)}" if cautious else "point the other way"
        return (
            f"The {evidence} {doubt} that figure could {weakest}. "
            "The findings therefore support neither view."
        )
    most = max(finding.interval, key=abs)
    return (
        f"The {evidence} {doubt} that figure could lie between {times(cautious)} and "
        f"{times(most)}. Taking the lower figure, the findings give {strength} support for the "
        f"view that it is {favoured}, rather than {other}."
    )


def warnings_once(titled: Sequence[tuple[str, Statement]]) -> dict[str, str]:
    """Each warning, with the titles of the comparisons that it is for, unless that is all.

    The reasons why ratios are not validated come first.
    """
    titles: dict[str, list[str]] = {
        w: [] for _, s in titled if not s.validated for w in s.warnings[:2]
    }
    for title, said in titled:
        for warning in said.warnings:
            titles.setdefault(warning, []).append(title)
    return {text: "; ".join(own) * (len(own) < len(titled)) for text, own in titles.items()}


def ratio(log10_lr: float) -> str:
    """Such as 120, or 1/15."""
    return times(log10_lr) if log10_lr >= 0 or times(log10_lr) == "1" else f"1/{times(log10_lr)}"


def verbal_strength(log10_lr: float) -> str:
    side = "the same speaker" if log10_lr > 0 else "a different speaker"
    strength = _strength(log10_lr)
    return f"{strength} support for {side}" if strength else "no support for either hypothesis"


def _strength(log10_lr: float) -> str | None:
    size = float(times(log10_lr).replace(",", ""))  # as it is printed, so that the two agree
    return next((words for least, words in SCALE if size >= least), None)


def _warnings(comparison: Comparison, finding: Finding) -> Iterator[str]:
    if finding.obstacle:
        yield from _obstacle(finding)
    if finding.speaker.doubt:
        yield f"The known recordings may not be one person's. {finding.speaker.doubt}."
    if finding.validation:
        yield from _caveats(comparison, finding, finding.validation)
    if comparison.population and not finding.speaker.sex:
        sex = "woman" if finding.conditions.female else "man"
        yield (
            f"From pitch alone, {finding.speaker.name or 'the known speaker'} was taken for a "
            f"{sex}. If that is wrong, the wrong people were used for comparison."
        )
    if comparison.model.card.caveat:
        yield comparison.model.card.caveat


def _obstacle(finding: Finding) -> tuple[str, str]:
    """Why a ratio is not validated, and what population would do."""
    conditions = finding.conditions
    would_do = (
        f"A population that would do has {ENOUGH_SPEAKERS} or more "
        f"{'women' if conditions.female else 'men'}, each recorded on two days, speaking"
    )
    efforts = {"calmly": conditions.calm_seconds, "loudly": conditions.loud_seconds}
    manner = {way for way, seconds in efforts.items() if seconds}
    manner.add("loudly" if finding.probe.effort.loud else "calmly")
    unlike = [measure for measure in finding.likeness if not measure.like]
    manner |= {f"in a {measure.name}" for measure in unlike if measure.name in MODES}
    would_do += f" {_listed(sorted(manner))},"
    match finding.obstacle:
        case "uninformative":
            return (
                "On the population, the method was not shown to tell people apart in these "
                "conditions: the interval of its cost, Cllr, reaches 1.",
                "Longer or better recordings, or a larger population, might show that it can.",
            )
        case "unlike":
            ways = _listed(list(dict.fromkeys(MEASURES[measure.name] for measure in unlike)))
            sides = [side for side in SIDES if any(m.side in (side, "pair") for m in unlike)]
            return (
                f"The population's recordings are unlike this case's in {ways}, so the population "
                "was not used.",
                f"{would_do} through the equipment and in the surroundings of the {_listed(sides)} "
                "speech. Existing recordings can be played through that equipment for the purpose.",
            )
        case "no-trials":
            why = "The population has too little speech of this case's sex and effort."
        case "too-few":
            why = "Too few of the population's speakers could be tested to judge the method."
        case _:
            why = "No population was given, so the ratio rests on general defaults."
    return why, f"{would_do} over channels like this case's."


def _caveats(comparison: Comparison, finding: Finding, validation: Validation) -> Iterator[str]:
    assert comparison.population
    takes = [take for own in validation.takes for take in own]
    if validation.speakers < ENOUGH_SPEAKERS and finding.obstacle != "too-few":
        yield (
            f"The population is small: {count(validation.speakers, 'speaker')} could be tested "
            f"against themselves, and {ENOUGH_SPEAKERS} or more are advised."
        )
    if not all(take.known.session for take in takes):
        yield (
            "The population's sessions are unknown. Two recordings from one sitting are more alike "
            "than a case's, so the tests may flatter the method."
        )
    steps = (comparison.population.imitated(side, finding.conditions) for side in SIDES)
    if any(step.degrades for step in steps):
        yield "The case's noise or telephone band was imitated on cleaner recordings."
    if np.median([take.probe.seconds for take in takes if take.probe]) < finding.probe.seconds / 3:
        yield "The population's recordings are much shorter than the questioned one."


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _selection(recording: Recording) -> list[str]:
    """The options that choose this speech on the command line."""
    chosen = {
        "track": recording.track,
        "channel": recording.channel,
        "raw-rate": recording.raw_rate,
        "raw-encoding": recording.raw_encoding,
        "effort": recording.effort,
    }
    if "labels" in recording.extra and "label" in recording.extra:
        chosen |= {name: recording.extra[name] for name in ("labels", "label")}
    else:
        chosen["time"] = format_times(recording.spans)
    return [w for name, value in chosen.items() if value for w in (f"--{name}", str(value))]
