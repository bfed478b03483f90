"""Rebuild the builtin model that ships in the wheel.

python tools/build_builtin.py DATA/speech
"""

import argparse
from pathlib import Path

from stentor import read_corpus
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


def build_model(speech: Path) -> None:
    recordings = read_corpus([speech / name for name in CORPORA])
    gmm_ubm = fit_gmm_ubm(recordings, GmmUbmSettings(), seed=SEED)
    ivector = fit_ivector(recordings, IVECTOR, seed=SEED)
    Fusion(gmm_ubm, ivector, IVECTOR_SHARE).to_file().save(NAMED[SHIPPED_MODEL].path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("speech", type=Path, help=f"the folder that holds {', '.join(CORPORA)}")
    build_model(parser.parse_args().speech)
