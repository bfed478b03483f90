"""The speed of reading and evaluating a million trials, and how often the intervals hold.

    python benchmarks/evaluation.py

Both use simulated scores, whose true figures are known.
"""

import tempfile
from dataclasses import fields
from pathlib import Path

import numpy as np

from harness.corpora import write_csv
from harness.options import parser_for
from harness.timing import timed
from stentor.evaluation.bootstrap import Intervals, bootstrap
from stentor.evaluation.evaluate import evaluate
from stentor.evaluation.trials import read_trials
from stentor.stats.metrics import measure

FIGURES = [field.name for field in fields(Intervals)]
RUNS = 400


def simulate(random, known, questioned):
    """Scores that vary with the speakers, with their pairing, and from trial to trial."""
    speakers = max(known.max(), questioned.max()) + 1
    own, other = random.normal(size=(2, speakers))
    pair = random.normal(size=(speakers, speakers))
    apart = other[known] + other[questioned] + pair[known, questioned] + pair[questioned, known]
    means = np.where(known == questioned, 1 + 0.6 * own[known], -1 + 0.3 * apart)
    return random.normal(means, 0.7)


def speed(random, folder, trials=1_000_000, speakers=1_000):
    known, strangers = random.integers(speakers, size=(2, trials))
    questioned = np.where(random.random(trials) < 0.1, known, strangers)
    scores = simulate(random, known, questioned).round(4)
    takes = random.integers(10, size=(2, trials))
    sides = [
        [f"id{speaker:05}/video/{take:05}.wav" for speaker, take in zip(*side, strict=True)]
        for side in ((known, takes[0]), (questioned, takes[1]))
    ]
    listed = {"known": sides[0], "questioned": sides[1], "target": (known == questioned) * 1}
    scored = {"score": scores, "log10_lr": scores}
    scored |= {"known_speaker": known, "questioned_speaker": questioned}
    for function, columns in ((read_trials, listed), (evaluate, listed | scored)):
        path = write_csv(folder / "list.csv", columns, zip(*columns.values(), strict=True))
        print(f"{function.__name__}: {timed(function, path).cpu_seconds:.1f} s of CPU")


def coverage(random, speakers, repeats=8):
    target = np.arange(4_000_000) % 2 == 0
    truth = measure(random.normal(np.where(target, 1, -1), np.hypot(0.6, 0.7)), target)
    known, questioned, _ = np.indices((speakers, speakers, repeats)).reshape(3, -1)
    held = dict.fromkeys(FIGURES, 0)
    for seed in range(RUNS):
        scores = simulate(random, known, questioned)
        found = bootstrap(scores, known == questioned, known, questioned, seed=seed)
        for name in FIGURES:
            low, high = getattr(found, name)
            held[name] += low <= getattr(truth, name) <= high
    print(f"{speakers} speakers:", ", ".join(f"{name} {n / RUNS:.0%}" for name, n in held.items()))


if __name__ == "__main__":
    parser_for(__doc__, data=False).parse_args()
    generator = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        speed(generator, Path(scratch))
    for count in (10, 24, 60):
        coverage(generator, count)
