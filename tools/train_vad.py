"""Train the voice activity detector and the effort detector that ship in the wheel.

    python tools/train_vad.py DATA SHARE

It needs PyTorch, FFmpeg and FluidSynth. docs/vad.md lists the packages that SHARE must hold.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from vad_training import fitting, sources, synthesis
from vad_training.scenes import SIZE, Scenes, level

from stentor.audio import vad
from stentor.audio.spectrum import power_spectra
from stentor.effort import estimate

SEED = 0
GROUPS = 60
VAD_UPDATES, EFFORT_UPDATES = 11_000, 6_000


def fit_discriminant(network, scenes):
    """EmoDB has both efforts. A sample of background adds other people's normal speech."""

    def cues(clips):
        found = []
        for clip in clips:
            clean = np.pad(clip[:SIZE] / level(clip), (0, max(SIZE - len(clip), 0)))
            kept = vad.detect_speech(power_spectra(clean)).kept
            degraded = [scenes.link(scenes.surroundings(clean)) for _ in range(2)]
            for samples in [clean, *degraded] if kept.any() else []:
                found.append(estimate.measure_cues(network, power_spectra(samples)[kept]).values)
        return np.array(found)

    normal = scenes.speech["emodb normal"] + scenes.speech["background"][::8]
    return estimate.fit_discriminant(cues(normal), cues(scenes.speech["emodb shouted"]))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder with speech/ and sounds/")
    parser.add_argument("share", type=Path, help="Debian's usr/share, or a copy of it")
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)

    def seeded():
        torch.manual_seed(SEED)
        return np.random.default_rng(SEED)

    sounds = sources.read_sounds(args.data, args.share)
    sounds["instruments"] = synthesis.instruments(seeded(), args.share / sources.SOUNDFONT)
    speech = sources.read_speech(args.data)
    scenes = Scenes(speech, sounds, seeded())
    inputs, labels = map(np.concatenate, zip(*map(scenes.group, range(GROUPS)), strict=True))

    fitting.fit_vad(inputs, labels, VAD_UPDATES, seeded()).to_file(vad.KIND).save(vad.NETWORK_FILE)
    network = fitting.fit_effort(inputs, labels, EFFORT_UPDATES, seeded())
    scenes.random = seeded()
    detector = estimate.EffortDetector(network, fit_discriminant(network, scenes))
    detector.to_file().save(estimate.DETECTOR_FILE)


if __name__ == "__main__":
    main()
