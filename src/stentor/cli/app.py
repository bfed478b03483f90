"""The entry point: run a command, and turn what happened into an exit status."""

import importlib
import io
import os
import pkgutil
import sys
from typing import Annotated

import typer

import stentor
from stentor.base.errors import StentorError
from stentor.base.messages import Message
from stentor.base.progress import log, tracker
from stentor.cli import commands
from stentor.cli.groups import app
from stentor.cli.terminal import Terminal

for _module in pkgutil.iter_modules(commands.__path__):
    importlib.import_module(f"{commands.__name__}.{_module.name}")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"stentor {stentor.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def run(arguments: list[str] | None = None) -> int:
    """Run a command. Returns 0, 1 if some recordings were refused, or 2 if nothing was done."""
    terminal = Terminal()
    log.addHandler(terminal)
    watching = tracker.set(terminal.track)
    try:
        app(arguments, prog_name="stentor")
    except SystemExit as stop:
        return int(stop.code or terminal.saw_error)
    except StentorError as error:
        log.error(Message(t"stentor: {error}"))
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        log.error("stentor: %s%s", where, error.strerror or error)
    finally:
        terminal.stop_bars()
        tracker.reset(watching)
        log.removeHandler(terminal)
    return 2


def main() -> None:
    # Batches use one worker to a core, so idle BLAS threads would only spin beside them.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.exit(run())
