"""``enroll``."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context

import stentor
from stentor.base.errors import OptionError, Refusal
from stentor.cli import options as o
from stentor.cli.answers import legend
from stentor.cli.groups import app
from stentor.cli.output import Record, print_results
from stentor.cli.scoped import (
    NOT_FOR_LISTS,
    LabelOption,
    LabelsOption,
    Named,
    ScopedCommand,
    TimeOption,
    parts_from,
)

if TYPE_CHECKING:
    from stentor.recognition.enrolment import Enrolment


@app.command(cls=ScopedCommand)
def enroll(
    context: Context,
    name: Annotated[str | None, Argument(metavar="NAME", help="The speaker's name.")] = None,
    audio: o.AudioArgument = None,
    listed: o.FromOption = None,
    effort: o.EffortOption = None,
    model: o.ModelOption = None,
    store: o.StoreOption = None,
    channel: o.ChannelOption = None,
    track: o.TrackOption = None,
    raw_rate: o.RawRateOption = None,
    raw_encoding: o.RawEncodingOption = None,
    time: TimeOption = None,
    labels: LabelsOption = None,
    label: LabelOption = None,
    one_talker: o.OneTalkerOption = False,
    keep_audio: o.KeepAudioOption = True,
    form: o.FormatOption = o.Format.table,
    workers: o.WorkersOption = None,
    scheduler: o.SchedulerOption = None,
    device: o.DeviceOption = o.Device.cpu,
    precision: o.PrecisionOption = o.Precision.auto,
) -> None:
    """Add a person's recordings to the store, or a whole list.

    An option marked * applies to the recording just before it, or to all if it comes first.
    """
    from dataclasses import replace

    if (name is None) == (listed is None) or (name is not None and not audio):
        raise OptionError("give a name and then recordings, or else a list with --from")
    if name is not None:
        o.check_name_first(name)
    if (selecting := bool(time or labels or label)) and listed:
        raise OptionError(NOT_FOR_LISTS)
    corpus = listed or [
        replace(r, speaker=name)
        for r in parts_from(_after_name(context.meta["named"]), None, selecting)
    ]
    with o.executor_from(workers, scheduler) as executor:
        results = stentor.enroll_corpus(
            corpus,
            store=store,
            model=o.model_from(model, device, precision, store),
            effort=effort,
            channel=channel,
            track=track,
            raw_rate=raw_rate,
            raw_encoding=raw_encoding,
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
