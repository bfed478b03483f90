"""The command groups. Each module beside this one registers its commands on them."""

from collections.abc import Callable
from typing import Any

from typer import Typer
from typer.core import TyperGroup

from stentor.cli.composition import Maker, composed

FIRST = (
    "enroll",
    "identify",
    "verify",
    "speakers",
    "recordings",
    "soundcheck",
    "calibrate",
    "compare",
    "scan",
    "models",
)


class _Group(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        """The main job comes first in the help."""
        return [*(n for n in FIRST if n in self.commands), *sorted(self.commands.keys() - FIRST)]


class _Commands(Typer):
    def command(self, *args: Any, **settings: Any) -> Callable[[Maker], Maker]:  # type: ignore[override]
        register = super().command(*args, **settings)
        return lambda function: register(composed(function))


def _group(summary: str) -> _Commands:
    # Plain help, because Rich's would double the time of ``stentor --help``.
    return _Commands(
        cls=_Group,
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )


app = _group("Speaker recognition that holds when people shout or speak over noise.")
speakers = _group("List, show, rename, merge and remove enrolled speakers.")
recordings = _group("List, move and erase single enrolled recordings.")
soundcheck = _group("Teach the store a radio, telephone or mask, by playing a file over it.")
cases = _group("Check a comparison's record, or send its population through a channel.")
models = _group("List and install models.")
train = _group("Fit a model to your own recordings.")
reproduce = _group("Run a paper's experiments on your own corpus.")

app.add_typer(speakers, name="speakers")
app.add_typer(recordings, name="recordings")
app.add_typer(soundcheck, name="soundcheck")
app.add_typer(cases, name="case")
app.add_typer(models, name="models")
app.add_typer(train, name="train")
app.add_typer(reproduce, name="reproduce")
