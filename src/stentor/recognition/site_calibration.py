"""Calibrating a store on the user's own labelled recordings of other people."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Unpack

import numpy as np

from stentor.backend.calibration import Bounds, Calibration
from stentor.backend.correction import FULL_GAP, kind_name
from stentor.backend.scoring import MAX_RECORDINGS, MAX_SPEAKERS
from stentor.backend.site import SiteFit
from stentor.base.display import Result
from stentor.base.errors import CorpusError
from stentor.base.files import PathLike
from stentor.base.options import Reading, keywords
from stentor.base.progress import log, note
from stentor.corpus.each import map_usable
from stentor.corpus.reader import CorpusInput, gather, read_corpus
from stentor.corpus.recording import Recording
from stentor.encoders.registry import ModelLike
from stentor.recognition.binding import claim, refit_site
from stentor.recognition.duplicates import as_stored
from stentor.recognition.extraction import Extractor, with_effort
from stentor.recognition.migration import model_for
from stentor.stats.metrics import Figures, measure
from stentor.store.connection import check_location, store_path
from stentor.store.store import Entry, Store, open_store

MIN_SPEAKERS = 3


@dataclass(frozen=True)
class Change:
    """The figures on one kind of trial, for speakers whom the calibration did not see."""

    condition: str
    before: Figures
    after: Figures


@dataclass(frozen=True)
class SiteCalibration(Result):
    """`changes` is empty where the corpus gives no same-speaker or no same-sex trials.

    `applied` names the kinds of trial that it changes, by the known and the questioned channel.
    """

    speakers: int
    recordings: int
    changes: tuple[Change, ...]
    applied: tuple[str, ...]


@keywords
def calibrate(
    corpus: CorpusInput,
    *,
    store: PathLike | None = None,
    model: ModelLike | None = None,
    keep_audio: bool = True,
    one_talker: bool = False,
    executor: Executor | None = None,
    **reading: Unpack[Reading],
) -> SiteCalibration:
    """Learn the site's centre, effort shift and calibration, replacing any learned before.

    It applies only to the kinds of trial that the corpus shows, and only where it does better on
    held-out speakers. The corpus's speakers never become candidates. `uncalibrate` undoes it.
    """
    recordings = site_sample(gather(read_corpus(corpus, needs=["speaker"]), **reading))
    path = store_path(store)
    check_location(path)
    loaded = model_for(path, model, executor)
    work = partial(Extractor(loaded, one_talker=one_talker).entry, keep_audio=keep_audio)
    entries = [e for _, e in map_usable(work, recordings, "Reading the corpus", executor) if e]
    check_speakers(len({entry.known.speaker for entry in entries}))
    with open_store(path, "create") as opened:
        claim(opened, loaded)
        opened.remove_site()
        speakers = [speaker for entry in entries if (speaker := _add(opened, entry))]
        check_speakers(len(set(speakers)))
        for speaker in sorted(set(speakers)):
            opened.refresh(speaker)
        fitted = refit_site(opened, loaded)
    if fitted is None:
        note(
            "nothing was learned, since nothing could be tested: that needs two people of one sex, "
            "and someone with two recordings (from two sessions, where sessions are given)"
        )
    elif not any(entry.known.session for entry in entries):
        note("the corpus has no session column, so the figures may be better than real use")
    corrections = fitted.corrections if fitted else {}
    applied = tuple(kind_name(kind) for kind, correction in corrections.items() if correction)
    changes = _changes(fitted, Calibration.of(loaded).bounds) if fitted else ()
    return SiteCalibration(len(set(speakers)), len(speakers), changes, applied)


def uncalibrate(*, store: PathLike | None = None) -> int:
    """Erase the calibration corpus and all that it taught. Returns how many speakers it had."""
    with open_store(store_path(store), "erase") as opened:
        opened.put("site", None)
        return opened.remove_site()


def site_sample(recordings: list[Recording]) -> list[Recording]:
    """As much of a corpus as can teach anything: so many speakers, and of each label so many."""
    speakers: dict[str | None, dict[str | None, list[Recording]]] = {}
    for recording in with_effort(recordings):
        speakers.setdefault(recording.speaker, {}).setdefault(recording.effort, []).append(
            recording
        )
    check_speakers(len(speakers))
    groups = list(speakers.values())
    chosen = sorted(np.random.default_rng(0).permutation(len(groups))[:MAX_SPEAKERS])
    sample = [
        alike[i]
        for speaker in chosen
        for alike in groups[speaker].values()
        for i in np.linspace(0, len(alike) - 1, min(len(alike), 2 * MAX_RECORDINGS)).astype(int)
    ]
    if len(sample) < len(recordings):
        note(f"using {len(sample)} of the {len(recordings)} recordings, as more would add little")
    return sample


def check_speakers(count: int) -> None:
    if count < MIN_SPEAKERS:
        raise CorpusError(f"calibration needs the speech of {MIN_SPEAKERS} people, and got {count}")


def _add(store: Store, entry: Entry) -> int | None:
    """A sound counts once: twice, it would be tried against itself."""
    entry = as_stored(store, entry)
    holder = store.holder(entry.digest, enrolled=False)
    if holder and holder[0] != entry.known.speaker:
        log.error("%s: the same audio is also listed for %s", entry.file, holder[0])
    return None if holder else store.add(entry, enrolled=False)


def _changes(fitted: SiteFit, bounds: Bounds) -> tuple[Change, ...]:
    before, after = bounds.apply(fitted.before), bounds.apply(fitted.after)
    matches, target = fitted.trials.matches, fitted.trials.target
    apart, clear = matches.gap > FULL_GAP / 2, matches.kind == 0
    subsets = {
        "same effort": ~apart & clear,
        "different effort": apart,
        "bad channel": ~apart & ~clear,
    }
    usable = {name: rows for name, rows in subsets.items() if len(set(target[rows])) == 2}
    shown = {"all": np.ones(len(target), bool)} | (usable if len(usable) > 1 else {})
    return tuple(
        Change(name, measure(before[rows], target[rows]), measure(after[rows], target[rows]))
        for name, rows in shown.items()
    )
