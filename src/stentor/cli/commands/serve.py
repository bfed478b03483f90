"""``serve``."""

from pathlib import Path
from typing import Annotated

from typer import Option

import stentor
from stentor.cli import options as o
from stentor.cli.groups import app


@app.command()
def serve(
    *,
    host: Annotated[str, Option(metavar="H", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65_535, metavar="P", help="0 takes a free one.")] = 8470,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A name that clients use, such as a proxy's.")
    ] = None,
    store: o.StoreOption = None,
    population: Annotated[
        Path | None, Option(metavar="CORPUS", help="Validate comparisons on these people.")
    ] = None,
    workers: o.WorkersOption = None,
    engine: o.Engine,
) -> None:
    """Run the service and its browser page. The token is STENTOR_TOKEN, or else a random one."""
    stentor.serve(
        host=host,
        port=port,
        allow_host=allow_host or (),
        store=store,
        population=population,
        workers=workers,
        **vars(engine),
    )
