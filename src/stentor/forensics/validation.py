"""Calibrating and validating on a relevant population, under the conditions of one case."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np

from stentor.backend.calibration import Bounds
from stentor.backend.profiles import is_female
from stentor.backend.scoring import Backend, Site
from stentor.backend.site import Take, empirical_bounds, hold_out
from stentor.backend.voiceprint import Condition, Known
from stentor.base.arrays import Flags, Floats
from stentor.base.progress import note
from stentor.corpus.each import map_usable
from stentor.corpus.recording import Recording
from stentor.evaluation.bootstrap import Intervals, bootstrap
from stentor.forensics.exhibits import Exhibit
from stentor.forensics.matched_conditions import Case, case_of, describe, enrol_like, take_like
from stentor.recognition.extraction import Extractor
from stentor.stats.metrics import Figures, measure

ENOUGH_SPEAKERS = 30


@dataclass(frozen=True, eq=False)
class Validation:
    """Held-out trials of the population. `speakers` counts those with same-speaker trials."""

    scores: Floats
    log10_lrs: Floats
    target: Flags
    figures: Figures
    intervals: Intervals | None
    bounds: Bounds
    speakers: int
    conditions: tuple[str, ...]
    caveats: tuple[str, ...]


def validate(
    extractor: Extractor,
    population: Sequence[Recording],
    known: Sequence[Exhibit],
    questioned: Exhibit,
    sex: str | None,
    executor: Executor | None,
) -> tuple[Backend, Validation] | None:
    """Return the case's backend and its validation, or None if the population gives no trials."""
    probe = questioned.voiceprint
    case = case_of(known, questioned)
    work = partial(take_like, extractor, case)
    suspect = [[Known(exhibit.voiceprint, "known", sex) for exhibit in known]]
    female = is_female(suspect[0])
    candidates = [r for r in population if r.sex != ("m" if female else "f")]
    found = _speakers(map_usable(work, candidates, "Validating", executor), [*known, questioned])
    speakers = [own for own in found if is_female([take.known for take in own]) == female]
    like_known = partial(enrol_like, [exhibit.voiceprint for exhibit in known])
    trials = hold_out(extractor.model, [], speakers, enrolments=like_known) if speakers else None
    if trials is None:
        return None
    corrections = {kind: trials.fit(rows) for kind, rows in trials.kinds.items()}
    site = Site([[take.known for take in own] for own in speakers], corrections)
    held_out, target = trials.cross_validated(), trials.target
    bounds = empirical_bounds(held_out, trials.known, trials.questioned)
    backend, ratios = Backend(extractor.model, suspect, site, bounds), bounds.apply(held_out)
    told = "was stated" if sex else "was judged from pitch"
    return backend, Validation(
        trials.matches.score,
        ratios,
        target,
        measure(ratios, target),
        bootstrap(ratios, target, trials.known, trials.questioned),
        bounds,
        trials.tested,
        (
            f"Only its {'women' if female else 'men'}: the known speaker's sex {told}.",
            *describe(case, probe),
        ),
        _caveats(case, speakers, trials.tested),
    )


def _speakers(
    takes: Iterable[tuple[Recording, tuple[bytes, Take]]], exhibits: Sequence[Exhibit]
) -> list[list[Take]]:
    """Group takes. A sound counts once, and nobody may be in both the case and the population."""
    sounds = {exhibit.speech.digest for exhibit in exhibits}
    files = {path.resolve() for exhibit in exhibits if (path := exhibit.recording.path)}
    groups: dict[str, list[Take]] = {}
    seen, involved = set(), set()
    for recording, (digest, take) in takes:
        whole_file = recording.path and not (
            recording.spans or recording.channel or recording.track
        )
        if digest in sounds or (
            whole_file and recording.path and recording.path.resolve() in files
        ):
            involved.add(take.known.speaker)
        elif digest not in seen:
            groups.setdefault(take.known.speaker, []).append(take)
        seen.add(digest)
    for name in sorted(involved):
        note(f"{name} is left out of the population, for having a recording of this case")
    return [own for name, own in sorted(groups.items()) if name not in involved]


def _caveats(case: Case, speakers: Sequence[Sequence[Take]], tested: int) -> tuple[str, ...]:
    takes = [take for own in speakers for take in own]
    probes = [take.probe for take in takes if take.probe]
    doubts = {
        f"The population is too small: {tested} speakers could be tested against themselves, and "
        f"{ENOUGH_SPEAKERS} or more are advised.": tested < ENOUGH_SPEAKERS,
        "The population's sessions are unknown. Two recordings from one sitting are more alike "
        "than a case's, so the figures may flatter the system.": not all(
            t.known.session for t in takes
        ),
        "The case's noise or telephone band was imitated on cleaner recordings.": any(
            side.condition is not Condition.CLEAN for side in (case.known, case.questioned)
        ),
        "Most of the population's recordings are of poorer quality than the questioned one.": (
            np.mean([probe.condition > case.questioned.condition for probe in probes]) > 0.5
        ),
        "The population's recordings are much shorter than the questioned one.": (
            np.median([probe.seconds for probe in probes]) < case.seconds / 3
        ),
    }
    return tuple(text for text, holds in doubts.items() if holds)
