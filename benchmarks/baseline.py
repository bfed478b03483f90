"""What `detect --baseline` gains, with no test recording in its own baseline.

python benchmarks/baseline.py DATA
"""

import numpy as np

import stentor
from harness.options import parser_for
from stentor.stats.metrics import measure


def compare(corpus):
    """Every second normal recording is the baseline, and all the others are tests."""
    recordings = stentor.read_corpus(corpus)
    baseline = [r for r in recordings if r.effort == "normal"][::2]
    speakers = {r.speaker for r in baseline}
    tests = [r for r in recordings if r.speaker in speakers and r not in baseline]
    efforts = np.array([r.effort for r in tests])
    for name, against in (("absolute", None), ("baseline", baseline)):
        found = list(stentor.detect(tests, baseline=against))
        used = np.array([not isinstance(d, stentor.Refusal) for d in found])
        levels = np.array([getattr(d, "level", np.nan) for d in found])
        above = np.array([getattr(d, "effort", "") in ("raised", "shouted") for d in found])
        normal = used & (efforts == "normal")
        print(f"{corpus.name}, {name}: {above[normal].mean():.0%} of normal called raised or more")
        for effort in sorted(set(efforts) - {"normal", "soft"}):
            own = used & (efforts == effort)
            eer = measure(levels[normal | own], own[normal | own]).eer
            print(f"  {effort}: {above[own].mean():.0%} so called, EER {eer:.1%}")


if __name__ == "__main__":
    speech = parser_for(__doc__).parse_args().data / "speech"
    for corpus in ("ravdess", "nemo", "avid", "lombard-grid"):
        compare(speech / corpus)
