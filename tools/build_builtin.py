"""Rebuild the effort detector and the builtin model that ship in the wheel.

python tools/build_builtin.py ../shared/speech
"""

import argparse
from pathlib import Path

import numpy as np

from stentor import read_corpus
from stentor.audio.augmentation import in_noise, through_telephone
from stentor.audio.speech import load_speech
from stentor.effort.estimate import DETECTOR_FILE, fit_detector, measure_cues
from stentor.encoders.fusion import Fusion
from stentor.encoders.gmm_ubm import GmmUbmSettings
from stentor.encoders.ivector import IVectorSettings
from stentor.encoders.registry import NAMED, SHIPPED_MODEL
from stentor.encoders.training.ivector import fit_ivector
from stentor.encoders.training.ubm import fit_gmm_ubm

CORPORA = ("background", "emodb", "lombard-grid")  # those whose licences allow it
IVECTOR = IVectorSettings(components=128, rank=154, telephone_copies=True)
IVECTOR_SHARE = 0.4
SEED = 0


def build_detector(speech: Path) -> None:
    """EmoDB has both efforts. A sample of background adds other people's normal speech."""
    cues = {"normal": [], "shouted": []}
    for recording in read_corpus(speech / "emodb") + read_corpus(speech / "background")[::8]:
        if recording.effort in cues:
            clean = load_speech(recording)
            heard = (clean, through_telephone(clean), in_noise(clean))
            cues[recording.effort] += [measure_cues(each).values for each in heard]
    fit_detector(np.array(cues["normal"]), np.array(cues["shouted"])).to_file().save(DETECTOR_FILE)


def build_model(speech: Path) -> None:
    recordings = read_corpus([speech / name for name in CORPORA])
    gmm_ubm = fit_gmm_ubm(recordings, GmmUbmSettings(), seed=SEED)
    ivector = fit_ivector(recordings, IVECTOR, seed=SEED)
    Fusion(gmm_ubm, ivector, IVECTOR_SHARE).to_file().save(NAMED[SHIPPED_MODEL].path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("speech", type=Path, help=f"the folder that holds {', '.join(CORPORA)}")
    folder = parser.parse_args().speech
    build_detector(folder)
    build_model(folder)
