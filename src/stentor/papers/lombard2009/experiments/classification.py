"""The classification experiments of section V, with no speaker on both sides."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

from stentor.base.errors import StentorError
from stentor.papers.lombard2009.analysis.conditions import Conditions, Notes, speaker_of
from stentor.papers.lombard2009.classifier.training import Confusion, cross_validate, pool_frames
from stentor.papers.lombard2009.experiments import published
from stentor.papers.lombard2009.experiments.material import Clip


@dataclass(frozen=True, eq=False)
class ClassifierResult:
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


def classify_conditions(
    clips: Sequence[Clip],
    conditions: Conditions,
    seed: int,
    notes: Notes,
    executor: Executor | None = None,
) -> Iterator[ClassifierResult]:
    """Neutral against the rest, with both feature sets; then the rest, by each column's labels."""
    neutral = conditions.neutral
    others = [clip for clip in clips if clip.condition != neutral]
    names = {clip.condition for clip in others}
    rest = min(names) if len(names) == 1 else f"not {neutral}"

    def test(
        task: str, features: str, chosen: Sequence[Clip], label: Callable[[Clip], str]
    ) -> Confusion | None:
        pool = pool_frames(
            (label(c), speaker_of(c.recording), c.classifier[features]) for c in chosen
        )
        try:
            if len({name for name, _ in pool}) < 2:
                raise StentorError("it has only one label there")
            return cross_validate(pool, seed=seed, executor=executor)
        except StentorError as error:
            notes.add(f"the corpus is too small to classify {task}: {error}")
            return None

    task = f"{neutral} against the rest"
    for features, paper in (("mfcc", published.ACCURACY["IV"]), ("teo", published.TEAGER_ACCURACY)):
        confusion = test(
            task, features, clips, lambda c: c.condition if c.condition == neutral else rest
        )
        yield ClassifierResult("IV", task, features, confusion, paper)
    for place, column in enumerate(conditions.columns):
        table, task = "VI" if place else "V", f"the rest by {column}"
        confusion = test(task, "mfcc", others, partial(_label, column))
        yield ClassifierResult(table, task, "mfcc", confusion, published.ACCURACY[table])


def _label(column: str, clip: Clip) -> str:
    return clip.recording.label(column) or ""
