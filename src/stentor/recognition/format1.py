"""The end of the migration from format 1, for recordings whose audio was not kept.

They cannot be embedded again. So they lack quality measures and pseudo-impostors, and a WeSpeaker
model made them with another filterbank. A store that has any gets a model that allows for both.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from stentor.backend.calibration import Calibration, Matches, Recalibrated
from stentor.base.arrays import Floats
from stentor.encoders.registry import Model
from stentor.store.store import Store

MARK = "format-1 filterbank"  # the setting that the migration of the tables leaves
UNMEASURED_SHARE = 0.75


def adapted(store: Store, model: Model) -> Model:
    """The model for this store, which is `model` itself unless the store bears the mark."""
    if not store.setting(MARK) or isinstance(model, Recalibrated):
        return model
    if model.card.kind == "onnx":
        from stentor.encoders.onnx_file import with_stated_filterbank

        model = replace(model, encoder=with_stated_filterbank(model.encoder, model.name))
    return Recalibrated(**vars(model), calibration=Unmeasured(**vars(Calibration.of(model))))


class Unmeasured(Calibration):
    """A known side that was never measured may be clean, or as the questioned side is.

    The log ratio is then a share of the weaker of those two, and 0 where they disagree.
    """

    NEEDS_QUESTIONED_SELF_SCORE = True

    def log_ratios(self, matches: Matches) -> Floats:
        found = list(map(super().log_ratios, self._guesses(matches)))
        share = np.where(np.isnan(matches.known[:, 0]), UNMEASURED_SHARE, 1)
        return share * np.median([*found, 0 * matches.score], axis=0)

    def losses(self, matches: Matches) -> dict[str, Floats]:
        return super().losses(next(self._guesses(matches)))

    def _guesses(self, matches: Matches) -> Iterator[Matches]:
        unknown, clean = np.isnan(matches.known[:, 0]), np.array(self.clean_quality, np.float32)
        questioned = np.where(np.isnan(matches.questioned), clean, matches.questioned)
        for guess in clean, questioned:
            known = np.where(np.isnan(matches.known), guess, matches.known)
            yield replace(
                matches,
                known=known,
                questioned=questioned,
                self_score=np.where(unknown, known[:, 0], matches.self_score),
            )
