"""The speed of conversion, and of i-vector extraction beside bob.learn.em.

bob.learn.em is no dependency. Where it cannot be imported, Stentor's side is timed alone.
"""

import statistics
import tempfile
import time
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from stentor.audio.speech import load_speech
from stentor.base.errors import Refusal
from stentor.corpus.each import map_usable
from stentor.encoders.registry import load_model
from stentor.papers.shout2017.conversion import convert
from stentor.stats.total_variability import centre

RUNS = 3


def timed(work):
    """The result of a warm-up run, and the median wall and CPU seconds of `RUNS` more."""
    result, walls, cpus = work(), [], []
    for _ in range(RUNS):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    return result, statistics.median(walls), statistics.median(cpus)


def time_conversion(recordings):
    """From files to files with the default mapping, on all cores: decode, convert and write."""
    with tempfile.TemporaryDirectory() as folder:
        results, wall, cpu = timed(lambda: list(convert(recordings, folder)))
    seconds = sum(result.seconds for result in results if not isinstance(result, Refusal))
    return {
        "audio_seconds": seconds,
        "times_real_time": seconds / wall,
        "times_real_time_by_cpu": seconds / cpu,
    }


def time_extraction(recordings, model):
    """From frames to an i-vector, one recording at a time, on one thread.

    Both sides have the same frames, UBM and matrix. `model` is an i-vector model, or a fusion
    that holds one. `largest_difference` is between their i-vectors, whose values are about 1.
    """
    encoder = load_model(model).encoder
    encoder = getattr(encoder, "ivector", encoder)
    speech = map_usable(load_speech, recordings, "Reading speech")
    features = [encoder.settings.features(each) for _, each in speech]

    def ours(frames):
        return encoder.variability.ivectors(centre(encoder.ubm, [encoder.ubm.statistics(frames)]))[
            0
        ]

    figures, ivectors = {"recordings": len(features)}, []
    for name, extract in (("stentor", ours), ("bob", _bob_extractor(encoder))):
        if extract:
            with threadpool_limits(1):
                found, _, cpu = timed(partial(lambda f: np.array(list(map(f, features))), extract))
            figures[f"{name}_ms"] = 1000 * cpu / len(features)
            ivectors.append(found)
    if "bob_ms" not in figures:
        return figures | {"skipped": "bob.learn.em 3.3 or later is not installed"}
    return figures | {
        "times_faster": figures["bob_ms"] / figures["stentor_ms"],
        "largest_difference": float(np.abs(ivectors[0] - ivectors[1]).max()),
    }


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
