"""Figure 3: converting speech, in memory and into files."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Unpack

import numpy as np

from stentor.audio.decode import Audio, decode
from stentor.audio.encode import CODECS, write_audio
from stentor.audio.spectrum import RATE, power_spectra
from stentor.audio.speech import WINDOW_SECONDS, Speech, prepare
from stentor.audio.stream import open_audio, resample
from stentor.base.arrays import TINY, Floats, Ints
from stentor.base.display import Result
from stentor.base.errors import OptionError, OutputError, RecordingError, Refusal
from stentor.base.files import PLOT_SUFFIXES, PathLike, check_output, make_folder
from stentor.base.filetypes import AUDIO_SUFFIXES
from stentor.base.options import Reading, keywords
from stentor.corpus.each import map_recordings
from stentor.corpus.lists import parse_sex
from stentor.corpus.names import clean_name
from stentor.corpus.reader import AudioInput, AudioLike, gather
from stentor.corpus.recording import Recording, Samples
from stentor.features.lp_mfcc import hop_of
from stentor.papers.shout2017.mapping import MappingInput, Predictor, SpectralMapping, load_mapping
from stentor.papers.shout2017.psm import FRAMES_AT_ONCE, analyse, framed
from stentor.papers.shout2017.warping import WARPS, warped_filter

CEILING = 0.99

_FRAMES_AT_ONCE = 4_096

_OUTPUT = "output"  # where a recording carries its output's path to the worker


def apply_filters(samples: Floats, rate: int, frames: Ints, filters: Floats) -> Floats:
    """Pass the given `frames` through their warped all-pole `filters`, and keep the others.

    Each filter first runs over the samples before its frame, so that it has settled, and Hann
    windows fade each frame into the next. A filtered frame keeps the energy that it had. If the
    result would clip, the whole of it is turned down. It is float32, and as long as `samples`.
    """
    hop = hop_of(rate)
    offset = samples.mean()
    stretches = framed(samples - offset, hop, lead=hop)
    fade = np.sin(np.pi * np.arange(2 * hop) / (2 * hop)) ** 2
    change = np.zeros((len(stretches) + 1, hop), np.float32)
    for start in range(0, len(frames), FRAMES_AT_ONCE):
        chosen = frames[start : start + FRAMES_AT_ONCE]
        before = stretches[chosen].astype(float)
        after = warped_filter(filters[start : start + FRAMES_AT_ONCE], before, WARPS[rate])
        before, after = before[:, hop:], after[:, hop:]
        gain = np.sqrt(before**2 @ fade / (after**2 @ fade + TINY))
        difference = (gain[:, None] * after - before) * fade
        change[chosen] += difference[:, :hop]
        change[chosen + 1] += difference[:, hop:]
    result = (samples + change.ravel()[hop : hop + len(samples)]).astype(np.float32)
    return result * np.float32(CEILING / max(float(np.abs(result).max()), CEILING))


def map_samples(samples: Floats, predictor: Predictor) -> Floats:
    """Filter the voiced frames of mono samples that are at the predictor's rate."""
    bands = analyse(samples, predictor.rate)
    frames = np.flatnonzero(bands.voiced)
    parts = np.array_split(bands.logarithms[frames], len(frames) // _FRAMES_AT_ONCE + 1)
    filters = np.concatenate([predictor.filters(part) for part in parts])
    return apply_filters(samples, predictor.rate, frames, filters)


@keywords
def convert_samples(
    audio: AudioLike,
    mapping: MappingInput = None,
    *,
    speaker: str | None = None,
    sex: str | None = None,
    **reading: Unpack[Reading],
) -> Samples:
    """Convert one file, or samples with their rate. The result is mono, at the mapping's rate.

    `speaker` or `sex` picks the group of a mapping that has several, in place of the recording's
    own label. Raises `RecordingError` if the recording is unreadable, or holds no speech.
    """
    recording, *others = gather([audio], **reading)
    if others:
        raise OptionError("give one recording, or use convert for several")
    with open_audio(recording) as stream:
        rate = stream.format.rate
    chosen = load_mapping(mapping).choose(
        rate, speaker=speaker or recording.speaker, sex=sex or recording.sex
    )
    decoded = decode(recording, rate=chosen.rate)
    _check_for_speech(decoded)
    return Samples(map_samples(decoded.samples, chosen), chosen.rate, recording.name)


def samples_at(speech: Speech, rate: int) -> Floats:
    """The whole recording, at the fixed level and at `rate`."""
    return resample(speech.audio.samples * speech.gain, RATE, rate)


def with_samples(speech: Speech, samples: Floats, rate: int) -> Speech:
    """Put a filtered copy in the place of the recording. Its frames and its level stay."""
    length = len(speech.audio.samples)
    samples = resample(samples, rate, RATE)[:length]
    samples = np.pad(samples, (0, length - len(samples)))
    power = power_spectra(samples)[speech.activity.kept]
    gain = float(np.sqrt(speech.power[speech.loud].sum() / (power[speech.loud].sum() + TINY)))
    audio = replace(speech.audio, samples=samples)
    return replace(speech, audio=audio, power=power * np.float32(gain**2), gain=gain)


def _check_for_speech(audio: Audio) -> None:
    """Raise `RecordingError` unless some part holds speech. The first part usually settles it."""
    *earlier, last = np.array_split(audio.samples, int(audio.seconds // WINDOW_SECONDS) + 1)
    for part in (*earlier, last):
        try:
            prepare(replace(audio, samples=resample(part, audio.rate, RATE), rate=RATE))
        except RecordingError:
            if part is last:
                raise
        else:
            return


@dataclass(frozen=True)
class Conversion(Result):
    """`file` was converted, and written to `output` at `rate`."""

    file: str
    output: Path
    seconds: float
    rate: int


@keywords
def convert(
    audio: AudioInput,
    output: PathLike,
    *,
    mapping: MappingInput = None,
    speaker: str | None = None,
    sex: str | None = None,
    plot: PathLike | None = None,
    force: bool = False,
    executor: Executor | None = None,
    **reading: Unpack[Reading],
) -> Iterator[Conversion | Refusal]:
    """Convert recordings with a mapping, yielding each result once its file is written.

    `output` is a WAV or FLAC file for one recording. Otherwise it is a folder, which is made, and
    gets WAV files laid out as the inputs are. `speaker` and `sex` are as in `convert_samples`.
    `plot` is a PNG, PDF or SVG file for one recording's spectra before and after. Raises
    `StentorError` before any work if an output would replace an input or, without `force`, any
    other file.
    """
    recordings, chosen = (gather(audio, **reading), load_mapping(mapping))
    if plot is not None:
        if len(recordings) > 1:
            raise OptionError(
                t"{'plot':option} draws one recording, and {len(recordings)} were given"
            )
        read = [recordings[0].path, None if isinstance(mapping, SpectralMapping) else mapping]
        # In a folder that is yet to be made, only the name can be checked.
        unmade = Path(plot).parent == Path(output) and not Path(output).exists()
        check_output(
            Path(plot).name if unmade else plot, filter(None, read), suffixes=PLOT_SUFFIXES
        )
    speaker, sex = speaker and clean_name(speaker), sex and parse_sex(sex)
    labelled = [replace(r, speaker=speaker or r.speaker, sex=sex or r.sex) for r in recordings]
    _check_groups(chosen, labelled)
    targets = _outputs(recordings, Path(output))
    inputs = {_identity(r.path) for r in recordings if r.path} - {None}
    for target in targets:
        if _identity(target) in inputs:
            raise OutputError(f"{target} is an input, and will not be overwritten")
        if target.exists():
            check_output(target, force=force)
    jobs = [replace(r, extra={_OUTPUT: str(t)}) for r, t in zip(labelled, targets, strict=True)]
    results = map_recordings(
        partial(_convert_one, chosen, Path.cwd()), jobs, "Converting", executor
    )
    return results if plot is None else _plotted(results, recordings[0], plot)


def _plotted(
    results: Iterator[Conversion | Refusal], recording: Recording, plot: PathLike
) -> Iterator[Conversion | Refusal]:
    from stentor.papers.shout2017.plot import plot_conversion

    for result in results:
        if not isinstance(result, Refusal):
            plot_conversion(recording, result.output, plot, rate=result.rate)
        yield result


def _convert_one(mapping: SpectralMapping, here: Path, recording: Recording) -> Conversion:
    """`here` is the caller's working folder, which a worker may not share."""
    converted, target = convert_samples(recording, mapping), Path(recording.extra[_OUTPUT])
    make_folder((here / target).parent)
    # `convert` has checked the target, and a cluster may run this a second time.
    write_audio(here / target, converted.samples, converted.rate, force=True)
    return Conversion(
        recording.name, target, len(converted.samples) / converted.rate, converted.rate
    )


def _check_groups(mapping: SpectralMapping, recordings: Sequence[Recording]) -> None:
    """Say so once, and not for every recording, if the mapping suits none of them."""
    problem = None
    for speaker, sex in dict.fromkeys((r.speaker, r.sex) for r in recordings):
        try:
            mapping.choose(0, speaker=speaker, sex=sex)
        except RecordingError as error:
            problem = problem or error
        else:
            return
    raise OptionError(t"{problem}", "bad-option")


def _outputs(recordings: Sequence[Recording], output: Path) -> list[Path]:
    if output.suffix.lower() in AUDIO_SUFFIXES and not output.is_dir():
        if output.suffix.lower() not in CODECS:
            raise OutputError(f"cannot write {output}: the name must end in {' or '.join(CODECS)}")
        if len(recordings) > 1:
            raise OutputError(f"{len(recordings)} recordings need a folder as their output")
        return [check_output(output, force=True)]
    if output.exists() and not output.is_dir():
        raise OutputError(f"{output} is a file; name a folder, or a .wav or .flac file")
    paths = [Path(os.path.abspath(r.path or Path(r.name).name)) for r in recordings]  # noqa: PTH100
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    taken: set[str] = set()
    targets = []
    for path in paths:
        folder = output.joinpath(*path.parent.parts[max(shared, 1) :])
        target, copy = folder / f"{path.stem}.wav", 1
        while str(target).casefold() in taken:  # a.mp3 and a.flac, or two spans of one file
            copy += 1
            target = folder / f"{path.stem}-{copy}.wav"
        taken.add(str(target).casefold())
        targets.append(target)
    return targets


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name and link of one file."""
    try:
        status = path.stat()
    except OSError, ValueError:
        return None
    return status.st_dev, status.st_ino
