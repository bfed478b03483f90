"""``speakers list | show | rename | merge | remove``."""

from typing import Annotated

from typer import Argument

import stentor
from stentor.base.wording import count
from stentor.cli import options as o
from stentor.cli.commands.recordings import recording_row
from stentor.cli.groups import speakers
from stentor.cli.output import as_record, print_results, print_table
from stentor.cli.terminal import as_flags, printable


@speakers.command("list")
def list_speakers(store: o.StoreOption = None, form: o.FormatOption = o.Format.table) -> None:
    """List the enrolled speakers, and what each lacks."""
    found = stentor.list_speakers(store=store)
    if not found and form is o.Format.table:
        print("Nobody is enrolled.")
    print_results(
        found,
        form,
        table_row=lambda speaker: {
            "Speaker": speaker.speaker,
            "Recordings": speaker.recordings,
            "Speech": f"{speaker.speech_seconds:.1f} s",
            "Effort": speaker.efforts,
            "Days": speaker.days,
            "Lacks": speaker.lacks,
        },
    )


@speakers.command()
def show(
    name: o.NameArgument, store: o.StoreOption = None, form: o.FormatOption = o.Format.table
) -> None:
    """Show a speaker's recordings, and what would help most."""
    details = stentor.show_speaker(name, store=store)
    if form is not o.Format.table:
        named = {"speaker": details.speaker}  # the first column
        print_results(
            [details], form, csv_rows=lambda d: [named | as_record(r) for r in d.recordings]
        )
        return
    print_table([recording_row(r) for r in details.recordings], title=details.speaker)
    print("\nWhat would help most:" if details.advice else "\nNothing more is needed.")
    for advice in details.advice:
        print(f"- {printable(as_flags(advice))}")


@speakers.command()
def rename(
    name: o.NameArgument,
    new_name: Annotated[str, Argument(metavar="NEW", help="The new name.")],
    store: o.StoreOption = None,
) -> None:
    """Change a speaker's name."""
    stentor.rename_speaker(name, new_name, store=store)
    print(printable(f"Renamed {name} to {new_name}."))


@speakers.command()
def merge(
    name: Annotated[str, Argument(metavar="NAME", help="The name that stays.")],
    other: Annotated[str, Argument(metavar="OTHER", help="The same person's other name.")],
    store: o.StoreOption = None,
) -> None:
    """Give NAME all the recordings of OTHER, whose name then goes."""
    merged = stentor.merge_speakers(name, other, store=store)
    now = count(merged.recordings, "recording")
    print(printable(f"Merged {other} into {merged.speaker}, who now has {now}."))


@speakers.command()
def remove(name: o.NameArgument, store: o.StoreOption = None) -> None:
    """Erase a speaker's name, audio and voiceprints. This cannot be undone."""
    stentor.remove_speaker(name, store=store)
    print(printable(f"Erased {name}."))
