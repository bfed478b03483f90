"""``identify`` and ``verify``."""

from typing import Annotated

from typer import Context, Option

import stentor
from stentor.cli import options as o
from stentor.cli.answers import print_identifications
from stentor.cli.groups import app
from stentor.cli.scoped import LabelOption, LabelsOption, ScopedCommand, TimeOption, parts_from


@app.command(cls=ScopedCommand)
def identify(
    context: Context,
    audio: o.AudioArgument = None,
    listed: o.FromOption = None,
    store: o.StoreOption = None,
    known: o.KnownOption = None,
    among: o.AmongOption = None,
    via: o.ViaOption = None,
    top: Annotated[
        int | None, Option(min=0, metavar="N", help="Candidates to list; 0 lists all.")
    ] = None,
    prior: o.PriorOption = 0.5,
    confidence: o.ConfidenceOption = 0.9,
    effort: o.EffortOption = None,
    channel: o.ChannelOption = None,
    track: o.TrackOption = None,
    raw_rate: o.RawRateOption = None,
    raw_encoding: o.RawEncodingOption = None,
    time: TimeOption = None,
    labels: LabelsOption = None,
    label: LabelOption = None,
    one_talker: o.OneTalkerOption = False,
    model: o.ModelOption = None,
    form: o.FormatOption = o.Format.table,
    resume: o.ResumeOption = None,
    workers: o.WorkersOption = None,
    scheduler: o.SchedulerOption = None,
    device: o.DeviceOption = o.Device.cpu,
    precision: o.PrecisionOption = o.Precision.auto,
) -> None:
    """Say which of the known people is speaking, if any.

    An option marked * applies to the recording just before it, or to all if it comes first.
    """
    from stentor.corpus.reader import with_raw_format

    reading, selecting = (channel, track, raw_rate, raw_encoding), bool(time or labels or label)
    recordings = parts_from(context.meta["named"], listed, selecting, *reading)
    with o.executor_from(workers, scheduler) as executor:
        recognizer = stentor.Recognizer(
            store,
            known=with_raw_format(known, raw_rate, raw_encoding),
            among=o.roster_from(among),
            via=via,
            model=o.model_from(model, device, precision, store, storeless=bool(known)),
            prior=prior,
            confidence=confidence,
            executor=executor,
        )
        listed_candidates = top if top is not None else 1 if form is o.Format.csv else 3
        results = recognizer.identify(
            recordings, top=listed_candidates, effort=effort, one_talker=one_talker, resume=resume
        )
        stranger = "nobody on the roster" if among else "nobody known"
        print_identifications(results, form, shown=1 if top is None else top, stranger=stranger)


@app.command()
def verify(
    name: o.NameArgument,
    audio: o.AudioArgument = None,
    listed: o.FromOption = None,
    store: o.StoreOption = None,
    via: o.ViaOption = None,
    prior: o.PriorOption = 0.5,
    confidence: o.ConfidenceOption = 0.9,
    effort: o.EffortOption = None,
    channel: o.ChannelOption = None,
    track: o.TrackOption = None,
    raw_rate: o.RawRateOption = None,
    raw_encoding: o.RawEncodingOption = None,
    one_talker: o.OneTalkerOption = False,
    model: o.ModelOption = None,
    form: o.FormatOption = o.Format.table,
    resume: o.ResumeOption = None,
    workers: o.WorkersOption = None,
    device: o.DeviceOption = o.Device.cpu,
    precision: o.PrecisionOption = o.Precision.auto,
) -> None:
    """Say whether one enrolled person is speaking."""
    o.check_name_first(name)
    recordings = o.recordings_from(audio, listed, channel, track, raw_rate, raw_encoding)
    with o.executor_from(workers) as executor:
        results = stentor.verify(
            name,
            recordings,
            store=store,
            via=via,
            model=o.model_from(model, device, precision, store),
            prior=prior,
            confidence=confidence,
            effort=effort,
            one_talker=one_talker,
            resume=resume,
            executor=executor,
        )
    print_identifications(results, form, shown=1, claim=name)
