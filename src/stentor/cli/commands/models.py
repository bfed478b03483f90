"""``models list | install`` and ``migrate``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import stentor
from stentor.base.errors import OptionError
from stentor.base.wording import count
from stentor.cli import options as o
from stentor.cli.groups import app, models
from stentor.cli.output import print_results


@models.command("list")
def list_models(form: o.FormatOption = o.Format.table) -> None:
    """List the models, and the one that a new store would take."""
    print_results(
        stentor.list_models(),
        form,
        table_row=lambda model: {
            "Model": model.name,
            "State": "default"
            if model.default
            else "installed"
            if model.installed
            else "not installed",
            "About": model.summary,
        },
    )


@models.command()
def install(
    names: Annotated[
        list[str], Argument(metavar="NAME...", help="Names from `stentor models list`.")
    ],
    source: Annotated[
        Path | None, Option("--from", metavar="FILE", help="Take this file, and do not download.")
    ] = None,
) -> None:
    """Download models, check them, and make them ready."""
    from stentor.encoders.registry import ENCODERS

    if source and len(names) > 1:
        raise OptionError("--from is one model's file; install each by itself")
    for name in names:
        print(f"Installed {name} in {stentor.install_model(name, source=source)}.")
        if name in ENCODERS:
            print(f"New stores use it, and `stentor migrate --model {name}` converts an old one.")


@app.command()
def migrate(
    *,
    model: Annotated[str, Option(metavar="M", help="The model to move to.")],
    store: o.StoreOption = None,
    pool: o.Pool,
    device: o.DeviceOption = o.Device.cpu,
    precision: o.PrecisionOption = o.Precision.auto,
) -> None:
    """Move a store to another model, from the audio that it kept."""
    with pool as executor:
        done = stentor.migrate(
            o.Engine(model, device, precision).load(), store=store, executor=executor
        )
    print(f"The store uses {done.model}; {count(done.recordings, 'recording')} converted.")
