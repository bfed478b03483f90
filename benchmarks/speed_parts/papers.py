"""The speed of conversion, and of i-vector extraction beside bob.learn.em.

bob.learn.em is no dependency. Where it cannot be imported, Stentor's side is timed alone.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import stentor
from harness.timing import Timed, command, timed
from speed_parts import Rows
from stentor.audio.speech import load_speech
from stentor.corpus.each import map_usable
from stentor.stats.total_variability import centre

RUNS = 3


def conversion_and_ivectors(speech: Path, folder: Path) -> Rows:
    recordings = stentor.read_corpus(speech / "ravdess")
    yield "`convert`", conversion(recordings, folder / "converted")
    yield "One i-vector", extraction(recordings[::4])
    run = command("train", "ivector", speech / "background", "--output", folder / "m.safetensors")
    yield "`train ivector`, background", f"{run.seconds:.0f} s, {run.peak_mb:.0f} MB"


def median_run[T](work: Callable[[], T]) -> Timed[T]:
    """The result of a warm-up run, with the median times of `RUNS` more."""
    result, runs = work(), [timed(work) for _ in range(RUNS)]
    return Timed(result, *np.median([(run.seconds, run.cpu_seconds) for run in runs], axis=0))


def conversion(recordings: Sequence[stentor.Recording], output: Path) -> str:
    """From files to files with the default mapping, on all cores: decode, convert and write."""
    output.mkdir()
    run = median_run(lambda: list(stentor.convert(recordings, output, force=True)))
    seconds = sum(each.seconds for each in run.result if not isinstance(each, stentor.Refusal))
    return f"{seconds / run.seconds:.0f}× real time"


def extraction(recordings: Sequence[stentor.Recording]) -> str:
    """From frames to an i-vector, one recording at a time, on one thread.

    Both sides have the same frames, and the UBM and the matrix of `builtin`.
    """
    encoder = stentor.load_model("builtin").encoder.ivector
    speech = map_usable(load_speech, recordings, "Reading speech")
    features = [encoder.settings.features(each) for _, each in speech]

    def extract(frames: np.ndarray) -> np.ndarray:
        statistics = centre(encoder.ubm, [encoder.ubm.statistics(frames)])
        return encoder.variability.ivectors(statistics)[0]

    def milliseconds(function: Callable[[np.ndarray], np.ndarray]) -> float:
        with threadpool_limits(1):
            run = median_run(lambda: list(map(function, features)))
        return 1000 * run.cpu_seconds / len(features)

    ours = milliseconds(extract)
    if not (peer := _bob_extractor(encoder)):
        return f"{ours:.2f} ms; bob.learn.em is not installed"
    theirs = milliseconds(peer)
    return f"{ours:.2f} ms; bob.learn.em {theirs:.1f} ms: {theirs / ours:.0f}×"


def _bob_extractor(encoder):
    try:
        from bob.learn.em import GMMMachine, IVectorMachine
    except ImportError:
        return None
    ubm = GMMMachine(len(encoder.ubm.weights), weights=encoder.ubm.weights)
    ubm.means, ubm.variances = encoder.ubm.means, encoder.ubm.variances
    machine = IVectorMachine(ubm, dim_t=encoder.variability.rank)
    machine.T = encoder.variability.matrix * np.sqrt(encoder.ubm.variances)[:, :, None]
    machine.sigma = encoder.ubm.variances
    return lambda frames: machine.project(ubm.acc_stats(frames))
