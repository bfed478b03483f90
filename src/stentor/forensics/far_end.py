"""Sending a population through a case's real channel, as a sound check does."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path

from stentor.audio.decode import decode
from stentor.audio.encode import CODECS, write_audio
from stentor.audio.playback import GAP_SECONDS, find_clips, join_clips
from stentor.audio.spectrum import RATE
from stentor.audio.speech import load_speech
from stentor.base.arrays import Floats
from stentor.base.errors import CorpusError, OptionError, RecordingError, Refusal
from stentor.base.files import PathLike, check_output
from stentor.base.progress import note
from stentor.corpus.each import map_recordings
from stentor.corpus.reader import AudioLike, CorpusInput, corpus_files, gather
from stentor.corpus.recording import LABELS, Recording, Samples
from stentor.forensics.exhibits import Source
from stentor.forensics.population import FarEnd, Side, read_population

SCRIPT_MINUTES = 45  # at most; the far end's recording may be an hour long
CLIP_SECONDS = (3, 30)  # of one recording: the least that a script must have room for, and the most


def write_population_script(
    population: CorpusInput,
    output: PathLike,
    *,
    force: bool = False,
    executor: Executor | None = None,
) -> float:
    """Write a population's speech as one WAV or FLAC file, and return its length in seconds.

    Play it through a case's channel and record the far end. `compare` takes that recording, with
    the same population, as `known_via` or `questioned_via`.
    """
    recordings = read_population(population)
    inputs = corpus_files(population, recordings)
    check_output(output, inputs, suffixes=tuple(CODECS), force=force)
    script = join_clips(list(_clips(recordings, executor, reporting=True).values()))
    write_audio(Path(output), script, RATE, force=force)
    return len(script) / RATE


def read_far_ends(
    recordings: Sequence[Recording],
    vias: Mapping[Side, AudioLike | None],
    executor: Executor | None = None,
) -> dict[Side, FarEnd]:
    """Find a population's recordings again in the far end of each side that has one."""
    sources = {side: _one(via) for side, via in vias.items() if via is not None}
    if sources and not recordings:
        raise OptionError(
            t"a recording of the far end needs the {'population':option} that was played"
        )
    clips = _clips(recordings, executor) if sources else {}
    distinct = {(s.sha256, s.recording.part): s for s in sources.values()}
    found = {key: _found(source, recordings, clips) for key, source in distinct.items()}
    return {side: found[s.sha256, s.recording.part] for side, s in sources.items()}


def _one(via: AudioLike) -> Source:
    recording, *others = gather(via)
    if others:
        raise OptionError("the far end must be one recording, and not a folder of several")
    return Source.of(recording)


def _found(source: Source, recordings: Sequence[Recording], clips: Mapping[int, Floats]) -> FarEnd:
    name = source.recording.name
    try:
        found = find_clips(list(clips.values()), decode(source.recording).samples)
    except RecordingError as error:
        raise Refusal(name, error.message).as_error() from None
    heard = {}
    for place, samples in zip(clips, found, strict=True):
        if samples is not None:
            sent = recordings[place]
            arrived = Recording(Samples(samples, RATE, f"{sent.name} in {name}"))
            heard[place] = replace(arrived, **{label: getattr(sent, label) for label in LABELS})
    if len(heard) < len(clips):
        note(f"{name} holds {len(heard)} of the {len(clips)} recordings that were played")
    return FarEnd(source, heard)


def _clips(
    recordings: Sequence[Recording], executor: Executor | None, *, reporting: bool = False
) -> dict[int, Floats]:
    """What the script holds of each usable recording. It depends on the population alone."""
    least, most = CLIP_SECONDS
    room = 60 * SCRIPT_MINUTES / len(recordings) - GAP_SECONDS[1]
    if room < least:
        fit = int(60 * SCRIPT_MINUTES / (least + GAP_SECONDS[1]))
        raise OptionError(f"a script holds at most {fit} recordings; list fewer in the population")
    work = partial(_clip, min(room, most))
    clips = {}
    for place, clip in enumerate(map_recordings(work, recordings, "Reading the script", executor)):
        if not isinstance(clip, Refusal):
            clips[place] = clip
        elif reporting:
            clip.report()
    if not clips:
        raise CorpusError("none of the population's recordings can be used")
    return clips


def _clip(seconds: float, recording: Recording) -> Floats:
    speech = load_speech(recording)
    start, end = speech.spans[0, 0], speech.spans[-1, 1]
    return speech.audio.samples[
        round(start * RATE) : round(min(end, start + seconds) * RATE)
    ].copy()
