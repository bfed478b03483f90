"""The sound check: play a script over a link, and learn the link from the far end's recording."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Unpack

from stentor.audio.decode import decode
from stentor.audio.encode import CODECS, pack_losslessly, write_audio
from stentor.audio.playback import find_clips, join_clips
from stentor.audio.spectrum import RATE
from stentor.backend.link import MIN_CLIPS, Link
from stentor.backend.link_forecast import forecast
from stentor.base.arrays import Floats
from stentor.base.batch import map_ordered
from stentor.base.display import Result, Results
from stentor.base.errors import OptionError, RecordingError, Refusal
from stentor.base.files import PathLike, check_output
from stentor.base.options import Reading, keywords
from stentor.base.progress import note, track
from stentor.base.wording import count
from stentor.corpus.names import clean_name, name_key
from stentor.corpus.reader import AudioLike, gather
from stentor.encoders.registry import Model, ModelLike
from stentor.recognition.binding import NO_LINK, claim
from stentor.recognition.migration import current_store, model_for
from stentor.recognition.script import Sources, plan_script, voiceprints
from stentor.store.connection import store_path
from stentor.store.links import Clip, Received
from stentor.store.store import Store, open_store

MINUTES = (2, 30)
WELL_TOLD = 0.8  # of held-out clips, for a link to count as one that is told by its sound

Found = tuple[Clip, Floats, Floats]  # with its audio as played, and as heard


@dataclass(frozen=True)
class Script(Result):
    """`speakers` is how many enrolled people are heard in it."""

    file: str
    seconds: float
    clips: int
    speakers: int


@dataclass(frozen=True)
class SoundCheck(Result):
    """A link that the store knows, from `clips` that hold `speakers` of its `enrolled` people.

    `named_before` and `named_after` are the shares of recordings over the link that are expected
    to get their name, from `held_out` clips. `detected` is the share in which the link is told.
    """

    name: str
    day: str
    clips: int
    speakers: int
    enrolled: int
    held_out: int
    named_before: float
    named_after: float
    detected: float


def write_soundcheck_script(
    output: PathLike, *, store: PathLike | None = None, minutes: float = 6, force: bool = False
) -> Script:
    """Write a WAV or FLAC file of at most about `minutes`, to be played over a link.

    It holds the enrolled people's voices, so it is as private as the store. The store remembers
    its last few scripts.
    """
    if not MINUTES[0] <= minutes <= MINUTES[1]:
        raise OptionError(f"a script lasts {MINUTES[0]} to {MINUTES[1]} minutes, not {minutes:g}")
    path, target = store_path(store), check_output(output, suffixes=tuple(CODECS), force=force)
    clips = plan_script(path, minutes)
    samples = join_clips(list(map(Sources(path).samples, clips)))
    with open_store(path, "write") as opened:
        heard = {opened.recording(clip.recording).speaker for clip in clips if clip.recording}
        _note_absent(opened, heard)
        opened.links.add_script(clips)
        write_audio(target, samples, RATE, force=force)
    return Script(str(output), round(len(samples) / RATE, 1), len(clips), len(heard))


def _note_absent(store: Store, heard: set[str]) -> None:
    store.check_speakers()
    enrolled = {summary.name for summary in store.summaries()}
    silent = enrolled.intersection(store.without_audio()) - heard
    less = "The sound check can only estimate how they sound over the link, and so gains less"
    if silent:
        note(
            f"the store keeps no audio of {count(len(silent), 'speaker')}, so the script lacks "
            f"their voices. {less}; enrol their recordings again, and keep the audio"
        )
    if left_out := enrolled - heard - silent:
        note(
            t"the script leaves out {count(len(left_out), 'speaker')}. {less}; "
            t"see {'minutes':option}"
        )


@keywords
def add_soundcheck(
    name: str,
    recording: AudioLike,
    *,
    store: PathLike | None = None,
    model: ModelLike | None = None,
    force: bool = False,
    executor: Executor | None = None,
    **reading: Unpack[Reading],
) -> SoundCheck:
    """Learn the link `name` from a far-end recording of a script. `force` replaces an older one.

    Raises `RecordingError` if the recording is not the script, or holds too little of it.
    """
    name, path = clean_name(name), store_path(store)
    far_end, *others = gather(recording, **reading)
    if others:
        raise OptionError("a sound check takes one recording")
    with open_store(path, "write") as opened:
        _check_name(opened, name, force)
        if not (scripts := opened.links.scripts()):
            raise OptionError(
                "this store has no script; `stentor soundcheck script` writes one", "no-script"
            )
    loaded = model_for(path, model, executor)
    try:
        received = _receive(loaded, _find(path, scripts, decode(far_end).samples), executor)
        with open_store(path, "erase" if force else "write") as opened:
            claim(opened, loaded)
            _check_name(opened, name, force)
            opened.links.remove(name)
            opened.links.add(name, received)
            if not (link := Link(name, loaded, opened.links.pairs(name))).usable:
                raise RecordingError(
                    f"it holds too little of the script: {count(len(link.pairs), 'clip')} with "
                    f"speech, where {MIN_CLIPS} of three voices are needed"
                )
            day, enrolled = opened.links.days()[name], opened.count()
    except RecordingError as error:
        raise Refusal(far_end.name, error.message).as_error() from error
    done = _described(link, day, enrolled)
    if done.detected < WELL_TOLD:
        note(
            t"{name} changes speech too little, or too unevenly, to be told by its sound; "
            t"name it with {'via':option}. If this was the script itself, "
            t"record the far end instead",
            "link-not-detected",
            name=name,
        )
    return done


def _check_name(store: Store, name: str, force: bool) -> None:
    if name_key(name) == NO_LINK:
        raise OptionError(
            t"{name} stands for no link in {'via':option}; choose another name",
            "reserved-name",
            name=name,
        )
    if (taken := store.links.find(name)) and not force:
        raise OptionError(
            t"{taken} exists; give another name, or replace it with {'force':option}",
            "link-exists",
            name=taken,
        )


def _find(path: Path, scripts: Sequence[Sequence[Clip]], recorded: Floats) -> list[Found]:
    """The clips of the script that fits best."""
    sources, errors = Sources(path), []
    best: list[Found] = []
    for clips in scripts:
        if len(best) >= 0.9 * len(clips):
            continue
        played = list(map(sources.samples, clips))
        try:
            every = zip(clips, played, find_clips(played, recorded), strict=True)
        except RecordingError as error:
            errors.append(error)
        else:
            best = max(best, [(c, x, y) for c, x, y in every if y is not None], key=len)
    if not best:
        raise min(errors, key=lambda error: error.code == "not-the-script")
    return best


def _receive(model: Model, found: Sequence[Found], executor: Executor | None) -> list[Received]:
    results = map_ordered(partial(_received, model), found, executor)
    return list(filter(None, track(results, "Learning the link", len(found))))


def _received(model: Model, found: Found) -> Received | None:
    clip, clean, heard = found
    try:
        return Received(clip, *voiceprints(model, clip, clean, heard), pack_losslessly(heard, RATE))
    except RecordingError:  # the link left too little speech in it
        return None


def _described(link: Link, day: str, enrolled: int) -> SoundCheck:
    speakers = len({pair.speaker for pair in link.pairs} - {None})
    facts = link.name, day, len(link.pairs), speakers, enrolled
    if not link.usable:
        return SoundCheck(*facts, 0, 0.0, 0.0, 0.0)
    clips, *shares = *forecast(link, enrolled), link.detector.recall
    return SoundCheck(*facts, int(clips), *(round(share, 2) for share in shares))


def list_soundchecks(
    *, store: PathLike | None = None, model: ModelLike | None = None
) -> Results[SoundCheck]:
    """The store's links, with what each is expected to give now."""
    with open_store(store_path(store)) as opened:
        if not opened.links.days():
            return Results()
    with current_store(store_path(store), model) as (opened, loaded):
        days, enrolled = opened.links.days(), opened.count()
        links = [Link(name, loaded, opened.links.pairs(name)) for name in days]
    return Results(_described(link, days[link.name], enrolled) for link in links)


def remove_soundcheck(name: str, *, store: PathLike | None = None) -> None:
    """Erase a link's audio, and all that was learned from it."""
    with open_store(store_path(store), "erase") as opened:
        opened.links.remove(opened.links.named(clean_name(name)))
