"""Enrolling people."""

import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Annotated, Unpack

import numpy as np

from stentor.backend.decision import Rule
from stentor.backend.scoring import MAX_SPEAKERS, Backend, Scorer
from stentor.backend.voiceprint import pooled
from stentor.base.display import Result, Results
from stentor.base.errors import Refusal
from stentor.base.files import PathLike
from stentor.base.messages import Message
from stentor.base.options import KEEP_AUDIO, Reading, keywords, only
from stentor.base.progress import note
from stentor.corpus.each import map_recordings
from stentor.corpus.names import check_distinct, clean_name
from stentor.corpus.reader import AudioInput, CorpusInput, gather, listing, read_corpus
from stentor.corpus.recording import Recording
from stentor.encoders.registry import Model, ModelLike
from stentor.recognition.binding import claim
from stentor.recognition.duplicates import as_stored
from stentor.recognition.extraction import Extractor, with_effort
from stentor.recognition.gallery import ALIKE
from stentor.recognition.migration import model_for
from stentor.recognition.talkers import doubt_one_person
from stentor.store.connection import check_location, is_created, store_path
from stentor.store.store import Entry, Kept, Store, open_store

ALIKE_MARGIN = 1  # log10, over what a match needs: people who are enrolled together share a room
MOST_QUESTIONED = 2_000  # in a larger store, reading everybody would take longer than enrolling
COMMIT_SECONDS = 2.0  # whole speakers are written this often, so little is lost to a crash
FOLDS = 4

Outcome = tuple[Recording, Entry | Refusal | None]


@dataclass(frozen=True)
class Enrolment(Result):
    """A recording that is now in the store. `added` is false if it was there already.

    One that was added has its `id`. `sounds_like` is another enrolled speaker whom the voice
    matches: if they are one person, `merge_speakers` or `move_recording` mends it.
    """

    file: str
    speaker: str
    added: bool
    effort: str | None = None
    speech_seconds: float | None = None
    notes: tuple[str, ...] = ()
    id: int | None = None
    sounds_like: str | None = None


class Enrolling(Reading, total=False):
    store: PathLike | None
    model: ModelLike | None
    effort: str | None
    keep_audio: Annotated[bool, KEEP_AUDIO]
    one_talker: bool
    executor: Executor | None


@keywords
def enroll(
    name: str, audio: AudioInput, **options: Unpack[Enrolling]
) -> Results[Enrolment | Refusal]:
    """Enrol one person's recordings, or add to those that they have. See `enroll_corpus`."""
    speaker = clean_name(name)
    return enroll_corpus([replace(r, speaker=speaker) for r in gather(audio)], **options)


@keywords
def enroll_corpus(
    corpus: CorpusInput, **options: Unpack[Enrolling]
) -> Results[Enrolment | Refusal]:
    """Enrol every speaker of a corpus, making the store if need be. Results are in input order.

    A speaker's usable recordings go in together or not at all. Run it again after an
    interruption, and what is in the store is not embedded again. Without `keep_audio`, the
    store can never `migrate` to another model.
    """
    given = gather(read_corpus(corpus, needs=["speaker"]), **only(Reading, options))
    recordings, path = with_effort(given, options.get("effort")), store_path(options.get("store"))
    check_location(path)
    executor, keep_audio = options.get("executor"), options.get("keep_audio", True)
    loaded = model_for(path, options.get("model"), executor)
    extractor = Extractor(loaded, one_talker=options.get("one_talker", False))
    work = partial(
        extractor.entry, keep_audio=keep_audio, kept=_already_kept(path, recordings, keep_audio)
    )
    on_cpu = loaded.encoder.recordings_a_call == 1
    order = sorted(range(len(recordings)), key=lambda i: recordings[i].speaker or "")
    grouped = [recordings[i] for i in order]
    entries = map_recordings(work, grouped, "Enrolling", executor, picklable=on_cpu)
    outcomes = zip(grouped, entries, strict=True)
    results = [result for batch in _batches(outcomes) for result in _write(path, loaded, batch)]
    results = list(_questioned(path, loaded, results))
    in_order = sorted(zip(order, results, strict=True), key=lambda p: p[0])
    return Results((result for _, result in in_order), listing(corpus, given, "speaker"))


def _already_kept(path: Path, recordings: Sequence[Recording], with_audio: bool) -> set[Kept]:
    """Also questions a name that differs only in case from an enrolled one, before any work."""
    kept: set[Kept] = set()
    if is_created(path):
        with open_store(path, "create") as store:
            for name in {recording.speaker for recording in recordings if recording.speaker}:
                if found := store.find(name):
                    check_distinct([found[1], name])
                    kept |= store.kept(found[0], with_audio=with_audio)
    return kept


def _batches(outcomes: Iterator[Outcome]) -> Iterator[list[Outcome]]:
    batch: list[Outcome] = []
    started = time.monotonic()
    for _, own in groupby(outcomes, key=lambda outcome: outcome[0].speaker):
        batch += own
        if time.monotonic() > started + COMMIT_SECONDS:
            yield batch
            batch, started = [], time.monotonic()
    yield batch


def _write(path: Path, model: Model, batch: Sequence[Outcome]) -> list[Enrolment | Refusal]:
    if not any(isinstance(entry, Entry) for _, entry in batch):  # the store stays untouched
        return [entry if isinstance(entry, Refusal) else _repeated(r) for r, entry in batch]
    with open_store(path, "create") as store:
        claim(store, model)
        changed: set[int] = set()
        results = [_add(store, recording, entry, changed) for recording, entry in batch]
        for speaker in sorted(changed):
            own = store.refresh(speaker)
            if doubt := doubt_one_person(model, [(f, known.voiceprint) for f, known in own]):
                note(f"are these both {own[0][1].speaker}? {doubt}")
    return results


def _add(
    store: Store, recording: Recording, entry: Entry | Refusal | None, changed: set[int]
) -> Enrolment | Refusal:
    if not isinstance(entry, Entry):
        return entry or _repeated(recording)
    entry = as_stored(store, entry)
    speaker, voiceprint = entry.known.speaker, entry.known.voiceprint
    holder = store.holder(entry.digest)
    if holder is None:
        changed.add(store.add(entry, day=_day(recording)))
    elif holder[0] != speaker:
        question = f"this audio is already enrolled as {holder[0]}; is it really {speaker}?"
        cause = f"{question} If so, rename or remove {holder[0]} first"
        return Refusal(
            entry.file, Message(cause, "enrolled-as-other", name=speaker, holder=holder[0])
        )
    else:  # the same sound again, perhaps to keep its audio after all, or to correct its effort
        store.keep_audio(holder[1], entry.flac)
        if voiceprint.effort.stated:
            changed.add(store.replace_voiceprint(holder[1], voiceprint))
    done = _repeated(recording) if holder else Enrolment(entry.file, speaker, added=True)
    facts = voiceprint.effort.label, voiceprint.seconds, done.notes + voiceprint.notes
    added = None if holder else store.holder(entry.digest)
    return Enrolment(done.file, done.speaker, done.added, *facts, added[1] if added else None)


def _day(recording: Recording) -> str:
    """The date of the file's last change, which is the best sign of when it was recorded."""
    with suppress(OSError, OverflowError, ValueError):
        if recording.path:
            return date.fromtimestamp(recording.path.stat().st_mtime).isoformat()
    return date.today().isoformat()


def _questioned(
    path: Path, model: Model, results: Sequence[Enrolment | Refusal]
) -> Iterator[Enrolment | Refusal]:
    """Mark the new recordings of each speaker, if together they match somebody else."""
    added: dict[str, list[int]] = {}
    for result in results:
        if isinstance(result, Enrolment) and result.id:
            added.setdefault(result.speaker, []).append(result.id)
    alike = dict(_look_alikes(path, model, added)) if added else {}
    for name, other in alike.items():
        if alike.get(other) != name or name > other:
            note(
                f"is {name} the same person as {other}? The voices match, so both may get "
                '"cannot tell". If so, `stentor speakers merge` joins them, and '
                "`stentor recordings move` mends one recording"
            )
    for result in results:
        if isinstance(result, Enrolment) and result.added and result.speaker in alike:
            yield replace(result, notes=(*result.notes, ALIKE), sounds_like=alike[result.speaker])
        else:
            yield result


def _look_alikes(
    path: Path, model: Model, added: Mapping[str, Sequence[int]]
) -> Iterator[tuple[str, str]]:
    """Try each speaker as a stranger, since a backend that knew both names would part them.

    The ratios go without their bounds, under which nobody could match in a large store.
    """
    with open_store(path) as store:
        if store.has_more_speakers_than(MOST_QUESTIONED):
            return
        (names, profiles), speakers = store.profiles(), store.sample(MAX_SPEAKERS, enrolled=True)
    places = {name: i for i, name in enumerate(names)}
    tried = [name for name in added if name in places and len(names) > 1]
    for fold in filter(None, (set(tried[i::FOLDS]) for i in range(FOLDS))):
        backend = Backend(model, [own for own in speakers if own[0].speaker not in fold])
        scorer = Scorer(backend, profiles)
        for name in sorted(fold):
            with open_store(path) as store:
                new = [v for i in added[name] if (v := store.voiceprint(i)) and not v.whispered]
            for loud in sorted({v.effort.loud for v in new}):
                matches = scorer.match(pooled([v for v in new if v.effort.loud == loud]))
                log10_ratios = backend.log_ratios(matches) / np.log(10)
                log10_ratios[places[name]] = -np.inf
                if log10_ratios.max() >= Rule().needed(len(names) - 1) + ALIKE_MARGIN:
                    yield name, names[int(log10_ratios.argmax())]
                    break


def _repeated(recording: Recording) -> Enrolment:
    note(f"{recording.name} is already enrolled for {recording.speaker}, and counts once")
    return Enrolment(recording.name, recording.speaker or "", False, notes=("duplicate",))
