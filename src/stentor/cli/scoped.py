"""The words of ``compare``, in which an option belongs to the recording before it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from typer.core import TyperCommand

SCOPED = (
    *("--track", "--channel", "--raw-rate", "--raw-encoding"),
    *("--time", "--labels", "--label", "--effort"),
)
QUESTIONED = "--questioned"


@dataclass
class Named:
    """A file or folder, with the scoped options that follow it."""

    path: str
    questioned: bool
    options: dict[str, str] = field(default_factory=dict)


class ScopedCommand(TyperCommand):
    """Leaves a list of `Named` in ``context.meta["named"]``.

    The parser alone would lose the order of the words, and would take the second file after
    ``--questioned`` for a known one.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words = list(args)
        rest = super().parse_args(ctx, args)  # which reports an unknown or incomplete option
        options = [p for p in self.get_params(ctx) if p.param_type_name == "option"]
        valued = {name for p in options if not getattr(p, "is_flag", False) for name in p.opts}
        ctx.meta["named"] = list(_named(words, valued - {QUESTIONED}, ctx))
        return rest


def _named(words: Sequence[str], valued: set[str], context: Any) -> Iterator[Named]:
    for_all: dict[str, str] = {}
    current, questioned, awaited, only_files = for_all, False, False, False
    remaining = iter(words)
    for word in remaining:
        name, equals, value = word.partition("=")
        if only_files or not word.startswith("-") or (name == QUESTIONED and equals):
            option = not only_files and word.startswith("-")
            questioned |= option
            yield (named := Named(value if option else word, questioned, dict(for_all)))
            current, own, awaited = named.options, set[str](), False
        elif name in valued:
            value = value if equals else next(remaining)
            if name in SCOPED:
                if awaited:
                    context.fail(f"{name} must follow the recording that it is for")
                if current is not for_all and name in own:
                    context.fail(f"{name} is given twice for one recording")
                current[name.removeprefix("--")] = value
                own = {name} if current is for_all else own | {name}
        else:
            questioned |= word == QUESTIONED
            awaited |= word == QUESTIONED
            only_files |= word == "--"
