"""What `reproduce_lombard` gives."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

from stentor.base.display import Columns, Result, Results, columns_of
from stentor.encoders.gmm_ubm import GmmUbmSettings
from stentor.papers.lombard2009.analysis.results import Analysis
from stentor.papers.lombard2009.classifier import Confusion
from stentor.papers.lombard2009.experiments.cells import Cell
from stentor.papers.lombard2009.experiments.inset_recognition import Recognition
from stentor.papers.lombard2009.outputs import Record


@dataclass(frozen=True, eq=False)
class ClassifierResult(Result):
    """`confusion` is None where the corpus is too small. `paper_accuracy` is in percent."""

    table: str
    task: str
    features: str
    confusion: Confusion | None
    paper_accuracy: float

    @property
    def accuracy(self) -> float | None:
        """Ours, in percent."""
        return None if self.confusion is None else 100 * self.confusion.accuracy


@dataclass(frozen=True, eq=False)
class LombardResults(Result):
    """`cells` hold tables I to III, VII to XII and figure 16, and `classifiers` tables IV to VI."""

    analysis: Analysis
    classifiers: list[ClassifierResult]
    recognition: Recognition
    cells: Results[Cell]
    settings: GmmUbmSettings
    snr_db: float
    notes: tuple[str, ...]

    def columns(self) -> Columns:
        return columns_of(self.records())

    def records(self) -> Iterator[Record]:
        """Every cell of every table, with the classifiers' mean accuracies."""
        accuracies = [
            Cell(r.table, r.task, r.features, r.accuracy, r.paper_accuracy)
            for r in self.classifiers
        ]
        before = [cell for cell in self.cells if cell.table in ("I", "II", "III")]
        for cell in (*before, *accuracies, *self.cells[len(before) :]):
            record = asdict(cell) | {"note": cell.lack if cell.value is None else None}
            del record["lack"]
            yield record
