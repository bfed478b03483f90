"""Options that belong to the recording before them, such as its times."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option
from typer.core import TyperCommand

from stentor.base.errors import OptionError
from stentor.cli.options import recordings_from

if TYPE_CHECKING:
    from stentor.corpus.recording import Recording

SCOPED = (
    *("--track", "--channel", "--raw-rate", "--raw-encoding"),
    *("--time", "--labels", "--label", "--effort", "--speaker"),
)
NOT_FOR_LISTS = "--time and --labels are for recordings that the command names, and not for a list"

TimeOption = Annotated[
    list[str] | None, Option(metavar="RANGES", help="* Such as 10-25.5,1:10-1:30.")
]
LabelsOption = Annotated[
    list[str] | None, Option(metavar="FILE", help="* A TextGrid or RTTM file.")
]
LabelOption = Annotated[
    list[str] | None, Option(metavar="TEXT", help="* The label to take from it.")
]


@dataclass
class Named:
    """A file, a folder or a `corpus` of known speakers, with the scoped options that follow it."""

    path: str
    questioned: bool
    options: dict[str, str] = field(default_factory=dict)
    corpus: bool = False

    def recordings(self) -> list[Recording]:
        """Those in the file or folder, with all the scoped options applied."""
        from stentor.corpus.reader import gather, read_corpus

        options, numbers = self.options, {}
        for name in sorted(options.keys() & {"channel", "track", "raw-rate"}):
            if not (options[name].isdecimal() and len(options[name]) < 10):
                raise OptionError(f"the {name} is {options[name]!r}; give a number from 1")
            numbers[name.replace("-", "_")] = int(options[name])
        audio = read_corpus(self.path, needs=["speaker"]) if self.corpus else self.path
        found = gather(audio, raw_encoding=options.get("raw-encoding"), **numbers)
        if "effort" in options:
            found = [replace(recording, effort=options["effort"]) for recording in found]
        if "speaker" in options:
            if self.questioned:
                raise OptionError(f"{self.path}: --speaker is only for known recordings")
            found = [replace(recording, speaker=options["speaker"]) for recording in found]
        return list(map(self.part_of, found))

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


def parts_from(
    named: Sequence[Named], listed: Path | None, selecting: bool, *reading: Any
) -> list[Recording]:
    """As `recordings_from`, where the command may be `selecting` by times or labels."""
    if selecting and listed:
        raise OptionError(NOT_FOR_LISTS)
    if not (selecting and named):
        return recordings_from([each.path for each in named], listed, *reading)
    return [each.part_of(r) for each in named for r in recordings_from([each.path], None, *reading)]


class ScopedCommand(TyperCommand):
    """Leaves a list of `Named` in ``context.meta["named"]``.

    The parser alone would lose the order of the words, and would take the second file after
    the `divider` for a known one.
    """

    divider = "--questioned"

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words = list(args)
        rest = super().parse_args(ctx, args)  # which reports an unknown or incomplete option
        options = [p for p in self.get_params(ctx) if p.param_type_name == "option"]
        valued = {name for p in options if not getattr(p, "is_flag", False) for name in p.opts}
        ctx.meta["named"] = list(_named(words, valued - {self.divider}, self.divider, ctx))
        return rest


def _named(words: Sequence[str], valued: set[str], divider: str, context: Any) -> Iterator[Named]:
    for_all: dict[str, str] = {}
    current, questioned, awaited, only_files = for_all, False, False, False
    remaining = iter(words)
    for word in remaining:
        name, equals, value = word.partition("=")
        if only_files or not word.startswith("-") or (name == divider and equals):
            option = not only_files and word.startswith("-")
            questioned |= option
            yield (named := Named(value if option else word, questioned, dict(for_all)))
            current, own, awaited = named.options, set[str](), False
        elif name in valued:
            value = value if equals else next(remaining)
            if name == "--known" and "--speaker" in valued:
                yield (named := Named(value, False, dict(for_all), corpus=True))
                current, own = named.options, set()
            elif name in SCOPED:
                # A name that came first would be taken for that of the recording after it.
                if awaited or (name == "--speaker" and current is for_all):
                    context.fail(f"{name} must follow the recording that it is for")
                if current is not for_all and name in own:
                    context.fail(f"{name} is given twice for one recording")
                current[name.removeprefix("--")] = value
                own = {name} if current is for_all else own | {name}
        else:
            questioned |= word == divider
            awaited |= word == divider
            only_files |= word == "--"
