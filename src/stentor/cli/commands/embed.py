"""``embed``."""

from typer import Exit

import stentor
from stentor.base.files import check_output
from stentor.base.wording import count
from stentor.cli import options as o
from stentor.cli.groups import app


@app.command()
def embed(
    output: o.OutputOption,
    audio: o.AudioArgument = None,
    listed: o.FromOption = None,
    model: o.ModelOption = None,
    channel: o.ChannelOption = None,
    track: o.TrackOption = None,
    raw_rate: o.RawRateOption = None,
    raw_encoding: o.RawEncodingOption = None,
    one_talker: o.OneTalkerOption = False,
    resume: o.ResumeOption = None,
    workers: o.WorkersOption = None,
    scheduler: o.SchedulerOption = None,
    device: o.DeviceOption = o.Device.cpu,
    precision: o.PrecisionOption = o.Precision.auto,
) -> None:
    """Write each recording's voiceprint to a NumPy .npz file."""
    recordings = o.recordings_from(audio, listed, channel, track, raw_rate, raw_encoding)
    check_output(output, suffixes=(".npz",))
    with o.executor_from(workers, scheduler) as executor:
        loaded = stentor.load_model(model, device=device, precision=precision)
        done = stentor.embed(
            recordings, model=loaded, one_talker=one_talker, resume=resume, executor=executor
        )
    for refusal in done.refused:
        refusal.report()
    if not done.paths:
        raise Exit(2)
    done.save(output)
    print(f"Wrote {count(len(done.paths), 'voiceprint')} to {output}.")
