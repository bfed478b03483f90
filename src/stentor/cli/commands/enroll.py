"""``enroll``."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Argument

import stentor
from stentor.base.errors import Refusal, StentorError
from stentor.cli import options as o
from stentor.cli.answers import legend
from stentor.cli.groups import app
from stentor.cli.output import Record, print_results

if TYPE_CHECKING:
    from stentor.recognition.enrolment import Enrolment


@app.command()
def enroll(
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
    one_talker: o.OneTalkerOption = False,
    keep_audio: o.KeepAudioOption = True,
    form: o.FormatOption = o.Format.table,
    workers: o.WorkersOption = None,
    scheduler: o.SchedulerOption = None,
    device: o.DeviceOption = o.Device.cpu,
) -> None:
    """Add a person's recordings to the store, or a whole list."""
    from dataclasses import replace

    if (name is None) == (listed is None) or (name is not None and not audio):
        raise StentorError("give a name and then recordings, or else a list with --from")
    if name is not None:
        o.check_name_first(name)
    corpus = listed or [replace(r, speaker=name) for r in o.recordings_from(audio, None)]
    with o.executor_from(workers, scheduler) as executor:
        results = stentor.enroll_corpus(
            corpus,
            store=store,
            model=o.model_from(model, device, store),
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


def _by_speaker(results: Sequence["Enrolment"]) -> Iterator[Record]:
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
