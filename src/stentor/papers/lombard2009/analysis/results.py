"""What `analyze` gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from stentor.base.display import Result, Results
from stentor.base.errors import Refusal
from stentor.papers.lombard2009.analysis.acoustics import Tracks
from stentor.papers.lombard2009.analysis.contrasts import Contrast, SpeakerMean
from stentor.papers.lombard2009.analysis.measurements import (
    EnergyBin,
    Measurement,
    SentenceDurations,
)
from stentor.papers.lombard2009.analysis.vowel_space import VowelMean
from stentor.papers.lombard2009.conditions import SpeakingConditions
from stentor.papers.lombard2009.noises import Waterfall


@dataclass(frozen=True, eq=False)
class Analysis(Result):
    """Tidy tables. `recordings` is in the corpus's order, and the phones' means are in seconds.

    `tracks` has the frames of each of the `measurements`.
    """

    conditions: SpeakingConditions
    energy_edges_db: tuple[float, float]
    recordings: Results[Measurement | Refusal]
    speakers: Results[SpeakerMean]
    contrasts: Results[Contrast]
    durations: Results[SentenceDurations]
    energies: Results[EnergyBin]
    phone_speakers: Results[SpeakerMean]
    phone_contrasts: Results[Contrast]
    vowels: Results[VowelMean]
    tracks: Results[Tracks]
    waterfalls: Mapping[str, Waterfall]
    notes: tuple[str, ...]

    @property
    def measurements(self) -> Results[Measurement]:
        """The `recordings` that were not refused."""
        return Results(r for r in self.recordings if not isinstance(r, Refusal))

    def to_frame(self) -> Any:
        return self.recordings.to_frame() if self.recordings else super().to_frame()

    @property
    def is_empty(self) -> bool:
        return not (self.measurements or self.phone_speakers or self.waterfalls)
