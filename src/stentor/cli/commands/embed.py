"""``embed``."""

from typer import Exit

import stentor
from stentor.base.files import check_output
from stentor.base.wording import count
from stentor.cli import options as o
from stentor.cli.groups import app


@app.command()
def embed(
    *,
    output: o.OutputOption,
    recordings: o.Recordings,
    one_talker: o.OneTalkerOption = False,
    resume: o.ResumeOption = None,
    pool: o.Cluster,
    engine: o.Engine,
) -> None:
    """Write each recording's voiceprint to a NumPy .npz file."""
    check_output(output, suffixes=(".npz",))
    with pool as executor:
        done = stentor.embed(
            recordings, model=engine.load(), one_talker=one_talker, resume=resume, executor=executor
        )
    for refusal in done.refused:
        refusal.report()
    if not done.paths:
        raise Exit(2)
    done.save(output)
    print(f"Wrote {count(len(done.paths), 'voiceprint')} to {output}.")
