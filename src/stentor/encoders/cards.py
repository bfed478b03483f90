"""Model cards: all that is particular to a model, kept as TOML files in ``stentor/data``."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from stentor.base.files import SHIPPED, home
from stentor.encoders.download import Download


@dataclass(frozen=True, eq=False)
class Card:
    """One named model, or one `kind` of model file that users bring.

    A named model is either a `file` in the wheel or a `download`, and a new store takes the
    installed one of the lowest `rank`. `caveat` is what a forensic report must say of it.
    A model with no `calibration` makes no voiceprints. `two_talkers` has the log10 ratios under
    which a recording holds two people: between a short one's ends, and between a long one's parts.
    """

    kind: str
    calibration: Mapping[str, Any] = field(default_factory=dict)
    two_talkers: Sequence[float] = ()
    name: str = ""
    rank: int = 0
    summary: str = ""
    caveat: str = ""
    file: str = ""
    download: Download | None = None
    filterbank: Mapping[str, Any] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        return home() / "models" / self.name if self.download else SHIPPED

    @property
    def path(self) -> Path:
        """Where a named model's weights are, once it is installed."""
        return self.folder / (self.download.file if self.download else self.file)


@cache
def cards() -> dict[str, Card]:
    """Every card by its kind, in order of rank."""
    found = []
    for path in SHIPPED.glob("*.toml"):
        facts = tomllib.loads(path.read_text(encoding="utf-8"))
        if "download" in facts:
            facts["download"] = Download(**facts["download"])
        found.append(Card(**facts))
    return {card.kind: card for card in sorted(found, key=lambda card: (card.rank, card.kind))}
