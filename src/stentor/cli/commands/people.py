"""Who is enrolled: ``enroll``, ``speakers`` and ``recordings``."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Argument

import stentor
from stentor.base.errors import OptionError, Refusal
from stentor.base.options import Reading
from stentor.base.wording import count
from stentor.cli import options as o
from stentor.cli.answers import legend
from stentor.cli.groups import app, recordings, speakers
from stentor.cli.output import Record, as_record, print_results, print_table
from stentor.cli.scoped import Named, Parts, ScopedCommand, parts_from
from stentor.cli.terminal import as_flags, printable

if TYPE_CHECKING:
    from stentor.recognition.enrolment import Enrolment
    from stentor.recognition.speakers import EnrolledRecording

IdArgument = Annotated[int, Argument(metavar="ID", help="An id from `stentor recordings list`.")]


@app.command(cls=ScopedCommand)
def enroll(
    *,
    name: Annotated[str | None, Argument(metavar="NAME", help="The speaker's name.")] = None,
    audio: o.AudioArgument = None,
    listed: o.FromOption = None,
    effort: o.EffortOption = None,
    store: o.StoreOption = None,
    reading: Reading,
    named: Parts,
    one_talker: o.OneTalkerOption = False,
    keep_audio: o.KeepAudioOption = True,
    form: o.FormatOption = o.Format.table,
    pool: o.Cluster,
    engine: o.Engine,
) -> None:
    """Add a person's recordings to the store, or a whole list.

    An option marked * applies to the recording just before it, or to all if it comes first.
    """
    from dataclasses import replace

    if (name is None) == (listed is None) or (name is not None and not audio):
        raise OptionError("give a name and then recordings, or else a list with --from")
    if name is not None:
        o.name_first(name)
    corpus = listed or [replace(r, speaker=name) for r in parts_from(_after_name(named), None, {})]
    with pool as executor:
        results = stentor.enroll_corpus(
            corpus,
            store=store,
            model=engine.of(store),
            effort=effort,
            **reading,
            keep_audio=keep_audio,
            one_talker=one_talker,
            executor=executor,
        )
    if form is not o.Format.table:
        print_results(results, form)
        return
    enrolled = [result for result in results if not isinstance(result, Refusal)]
    rows = [*(result for result in results if isinstance(result, Refusal)), *_by_speaker(enrolled)]
    caption = "\n".join(legend(note for result in enrolled for note in result.notes))
    print_results(rows, form, caption=caption)


def _after_name(words: Sequence[Named]) -> list[Named]:
    """An option between the name and the first recording is for all of them."""
    return [Named(word.path, False, words[0].options | word.options) for word in words[1:]]


def _by_speaker(results: Sequence[Enrolment]) -> Iterator[Record]:
    speakers: dict[str, list[Enrolment]] = {}
    for result in results:
        speakers.setdefault(result.speaker, []).append(result)
    for speaker, own in speakers.items():
        added = [result for result in own if result.added]
        notes = sorted({note for result in own for note in result.notes})
        yield {
            "Enrolled": speaker,
            "Recordings added": len(added),
            "Speech": f"{sum(result.speech_seconds or 0 for result in added):.1f} s",
            "Effort": list(dict.fromkeys(result.effort for result in own if result.effort)),
        } | ({"Notes": notes} if notes else {})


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


@recordings.command("remove")
def remove_recording(id: IdArgument, store: o.StoreOption = None) -> None:
    """Erase one recording's audio and voiceprint. This cannot be undone."""
    removed = stentor.remove_recording(id, store=store)
    print(printable(f"Erased {removed.file} from {removed.speaker}."))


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
