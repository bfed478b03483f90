"""A finding in words. The terminal and the report say the same."""

import shlex
from dataclasses import dataclass

from stentor.base.display import Result
from stentor.base.wording import times
from stentor.corpus.selection import format_times
from stentor.forensics.comparison import Comparison, Finding
from stentor.forensics.exhibits import Exhibit

SAME = "the known speaker is speaking in the questioned recording"
DIFFERENT = "another person of the same sex is speaking"
SCALE_SOURCE = "ENFSI Guideline for Evaluative Reporting in Forensic Science (2015)"
# The likelihood ratio at which each strength begins.
SCALE = (
    (1_000_000, "extremely strong"),
    (10_000, "very strong"),
    (1_000, "strong"),
    (100, "moderately strong"),
    (10, "moderate"),
    (2, "weak"),
)


@dataclass(frozen=True)
class Statement(Result):
    """`strength` is verbal, and only a validated ratio has it. `cllr` is its validation's."""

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


def state(comparison: Comparison, finding: Finding) -> Statement:
    voiceprint, validation = finding.questioned.voiceprint, finding.validation
    ratio = finding.log10_lr
    favoured, other = (SAME, DIFFERENT) if ratio >= 0 else (DIFFERENT, SAME)
    factor = "" if times(ratio) == "1" else f"{times(ratio)} times "
    conclusion = f"The observations are about {factor}as probable if {favoured} as if {other}."
    return Statement(
        finding.questioned.recording.name,
        shlex.join(_words(finding.questioned)[1:]),
        round(ratio, 4),
        round(finding.score, 4),
        conclusion,
        verbal_strength(ratio) if validation and validation.figures.cllr < 1 else None,
        validation is not None,
        validation.figures.cllr if validation else None,
        comparison.model.name,
        voiceprint.effort.label,
        voiceprint.seconds,
        voiceprint.notes,
        _warnings(comparison, finding),
    )


def verbal_strength(log10_lr: float) -> str:
    size = float(times(log10_lr).replace(",", ""))  # as it is printed, so that the two agree
    side = "the same speaker" if log10_lr > 0 else "a different speaker"
    strength = next((words for least, words in SCALE if size >= least), None)
    return f"{strength} support for {side}" if strength else "no support for either hypothesis"


def _warnings(comparison: Comparison, finding: Finding) -> tuple[str, ...]:
    if finding.validation is None:
        why = "no relevant population was given"
        if comparison.population:
            why = "the population has too little speech of this case's sex and effort"
        found = [f"This ratio is not validated for this case: {why}. It rests on general defaults."]
    else:
        found = list(finding.validation.caveats)
        if finding.validation.figures.cllr >= 1:
            found.insert(0, "Validation failed: in these conditions the ratios do not inform.")
    if comparison.doubt:
        found.insert(0, f"The known recordings may not be one person's. {comparison.doubt}.")
    if comparison.model.card.caveat:
        found.append(comparison.model.card.caveat)
    notes = {note for e in (finding.questioned, *comparison.known) for note in e.voiceprint.notes}
    found += [f"A {n} is outside what was validated." for n in ("whisper", "scream") if n in notes]
    return tuple(found)


def repeating_command(comparison: Comparison) -> str:
    """The shell command that gives this result again, from the same working directory."""
    words = [
        "stentor",
        "compare",
        *(w for e in comparison.known for w in _words(e)),
        "--questioned",
    ]
    words += [word for exhibit in comparison.questioned for word in _words(exhibit)]
    words += ["--population", comparison.population] if comparison.population else []
    words += ["--sex", comparison.sex] if comparison.sex else []
    words += ["--one-talker"] if comparison.one_talker else []
    return shlex.join([*words, "--model", comparison.model.name])


def _words(exhibit: Exhibit) -> list[str]:
    recording = exhibit.recording
    words = [f"./{recording.name}" if recording.name.startswith("-") else recording.name]
    chosen = {
        "track": recording.track,
        "channel": recording.channel,
        "raw-rate": recording.raw_rate,
        "raw-encoding": recording.raw_encoding,
        "effort": recording.effort,
    }
    if "labels" in recording.extra:
        chosen |= {name: recording.extra[name] for name in ("labels", "label")}
    else:
        chosen["time"] = format_times(recording.spans)
    return words + [w for name, value in chosen.items() if value for w in (f"--{name}", str(value))]
