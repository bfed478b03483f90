"""``recordings list | move | remove``."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument

import stentor
from stentor.cli import options as o
from stentor.cli.groups import recordings
from stentor.cli.output import Record, print_results
from stentor.cli.terminal import printable

if TYPE_CHECKING:
    from stentor.recognition.recordings import EnrolledRecording

IdArgument = Annotated[int, Argument(metavar="ID", help="An id from `stentor recordings list`.")]


def recording_row(recording: EnrolledRecording) -> Record:
    return {
        "ID": recording.id,
        "File": recording.file,
        "Day": recording.day,
        "Effort": recording.effort,
        "Speech": f"{recording.speech_seconds:.1f} s",
        "Notes": recording.notes + (() if recording.audio_kept else ("no audio kept",)),
    }


@recordings.command("list")
def list_recordings(
    name: o.NameArgument, store: o.StoreOption = None, form: o.FormatOption = o.Format.table
) -> None:
    """List a speaker's recordings, with their ids."""
    print_results(stentor.list_recordings(name, store=store), form, table_row=recording_row)


@recordings.command()
def move(id: IdArgument, name: o.NameArgument, store: o.StoreOption = None) -> None:
    """Give a recording to another speaker, who may be new."""
    moved = stentor.move_recording(id, name, store=store)
    print(printable(f"Moved {moved.file} to {moved.speaker}."))


@recordings.command()
def remove(id: IdArgument, store: o.StoreOption = None) -> None:
    """Erase one recording's audio and voiceprint. This cannot be undone."""
    removed = stentor.remove_recording(id, store=store)
    print(printable(f"Erased {removed.file} from {removed.speaker}."))
