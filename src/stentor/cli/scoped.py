"""Options that belong to the recording before them, such as its times."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option
from typer.core import TyperCommand, TyperOption

from stentor.base.errors import OptionError
from stentor.base.options import Reading, only
from stentor.cli.composition import Made, repeated
from stentor.cli.options import recordings_from

if TYPE_CHECKING:
    from stentor.corpus.recording import Recording

Many = list[str] | None

SCOPED = (*Reading.__optional_keys__, "time", "labels", "label", "effort", "speaker")
DIVIDERS = ("questioned", "archive")  # each takes a file, and so do the words after it


@dataclass
class Named:
    """A file, a folder or a `corpus` of known speakers, with the scoped options that follow it."""

    path: str
    questioned: bool
    options: dict[str, Any]
    corpus: bool = False

    def recordings(self) -> list[Recording]:
        """Those in the file or folder, with all the scoped options applied."""
        from stentor.corpus.reader import gather, read_corpus

        if "speaker" in self.options and self.questioned:
            raise OptionError(f"{self.path}: --speaker is only for known recordings")
        audio = read_corpus(self.path, needs=["speaker"]) if self.corpus else self.path
        labels = {name: self.options[name] for name in self.options.keys() & {"effort", "speaker"}}
        found = gather(audio, **only(Reading, self.options))
        return [self.part_of(replace(recording, **labels)) for recording in found]

    def part_of(self, recording: Recording) -> Recording:
        """Keep what ``--time``, or ``--labels`` with ``--label``, selects."""
        from stentor.corpus.selection import parse_times, select_label

        options = self.options
        if ("labels" in options) != ("label" in options) or {"labels", "time"} <= options.keys():
            raise OptionError(f"{self.path}: give --labels with --label, or else --time")
        if "time" in options:
            return replace(recording, spans=parse_times(options["time"]))
        if "labels" in options:
            return select_label(recording, options["labels"], options["label"])
        return recording


class ScopedCommand(TyperCommand):
    """Keeps the order of the options among the files, which Typer's results lose."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words = list(args)
        rest = super().parse_args(ctx, args)
        options = [each for each in self.params if isinstance(each, TyperOption)]
        parser = TyperCommand(self.name, params=[*options]).make_parser(ctx)
        parser.allow_interspersed_args = False  # so it stops at each run of files
        files = words[words.index("--") + 1 :] if "--" in words else []
        words, order = words[: len(words) - len(files)], []
        while words:
            _, words, met = parser.parse_args(words)
            run = 1 + len(list(takewhile(lambda word: not word.startswith("-"), words[1:])))
            order += [*met, *words[:run]]
            words = words[run:]
        ctx.meta["order"] = [*order, *files]
        return rest


def _in_order(context: Context) -> Iterator[tuple[str | None, Any]]:
    """Each file or repeatable option as its name and its value. A file has no name."""
    values = {k: iter(v) for k, v in context.params.items() if isinstance(v, list | tuple)}
    for each in context.meta["order"]:
        if isinstance(each, str):
            yield None, each
        elif each.multiple:
            yield each.name, next(values[each.name])


def _named(
    context: Context,
    time: Annotated[Many, Option(metavar="RANGES", help="* Such as 10-25.5,1:10-1:30.")] = None,
    labels: Annotated[Many, Option(metavar="FILE", help="* A TextGrid or RTTM file.")] = None,
    label: Annotated[Many, Option(metavar="TEXT", help="* The label to take from it.")] = None,
) -> list[Named]:
    """Give each file the scoped options after it, and those that come before every file."""
    named: list[Named] = []
    for_all: dict[str, Any] = {}
    questioned, own = False, set[str]()
    for name, value in _in_order(context):
        flag = f"--{name}".replace("_", "-")
        if name in (None, "known", *DIVIDERS):
            if name and value.startswith("--"):
                context.fail(f"{value} must follow the recording that it is for")
            questioned, own = questioned or name in DIVIDERS, set()
            corpus = name == "known"
            named.append(Named(value, questioned and not corpus, dict(for_all), corpus))
        elif name in SCOPED:
            if name == "speaker" and not named:  # it would be taken for the next recording's
                context.fail(f"{flag} must follow the recording that it is for")
            if named and name in own:
                context.fail(f"{flag} is given twice for one recording")
            (named[-1].options if named else for_all)[name] = value
            own.add(name)
    if (time or labels or label) and context.params.get("listed"):
        raise OptionError(
            "--time and --labels are for recordings that the command names, and not for a list"
        )
    return named


Parts = Annotated[list[Named], Made(_named)]


def _sides(
    reading: Annotated[object, Made(repeated(Reading))],
    named: Parts,
    effort: Annotated[
        Many, Option(metavar="E", help="* The effort, if not to be detected.")
    ] = None,
) -> list[Named]:
    return named


Sides = Annotated[list[Named], Made(_sides)]  # as `Parts`, with the ways of reading scoped too


def parts_from(named: Sequence[Named], listed: Path | None, reading: Reading) -> list[Recording]:
    """As `recordings_from`, with the part of each that is selected."""
    if not any(each.options for each in named):
        return recordings_from(audio=[each.path for each in named], listed=listed, reading=reading)
    return [n.part_of(r) for n in named for r in recordings_from(audio=[n.path], reading=reading)]
