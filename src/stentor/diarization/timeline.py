"""A scan as a page: who spoke how much, a timeline, and every turn."""

from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from stentor.base.files import PathLike, check_output
from stentor.base.page import PAGE_INCHES, page_body, plotting, write_page
from stentor.base.wording import clock
from stentor.diarization.annotations import segment_row
from stentor.diarization.results import Scan, Segment

EFFORT_COLOURS = {"soft": "#9ecae9", "normal": "#0072b2", "raised": "#e69f00", "shouted": "#b2182b"}
OVERLAP_COLOUR = "#999999"
TEMPLATE = "diarization/timeline.html"
MAX_ROWS = 24
LABEL_LENGTH = 24


def write_timeline(scan: Scan, path: PathLike) -> None:
    """Write one HTML file that opens offline."""
    check_output(path, [scan.file])
    write_page(path, TEMPLATE, **_contents(scan))


def timeline_html(scan: Scan) -> str:
    return page_body(TEMPLATE, **_contents(scan))


@plotting()
def _contents(scan: Scan) -> dict[str, object]:
    turns: dict[str, list[Segment]] = {}
    for segment in scan.segments:
        turns.setdefault(segment.voice, []).append(segment)
    turns = dict(sorted(turns.items(), key=lambda pair: (not pair[1][0].speaker, -_total(pair[1]))))
    voices = [
        {
            "Voice": voice,
            "Enrolled": "yes" if own[0].speaker else "not named",
            "Turns": len(own),
            "Talking": clock(_total(own)),
            "Shouting": clock(_total([s for s in own if s.effort == "shouted"])),
            "First heard": clock(own[0].start),
        }
        for voice, own in turns.items()
    ]
    rows = [segment_row(segment) for segment in scan.segments]
    turns |= {overlap.voice: turns.get(overlap.voice, []) for overlap in scan.overlaps}
    figure, length = _draw(scan, turns), clock(scan.seconds)
    return {"scan": scan, "length": length, "voices": voices, "figure": figure, "rows": rows}


def _total(segments: list[Segment]) -> float:
    return sum(segment.end - segment.start for segment in segments)


def _draw(scan: Scan, turns: dict[str, list[Segment]]) -> Figure:
    lanes = list(turns.items())
    if len(lanes) > MAX_ROWS:
        rest = [segment for _, own in lanes[MAX_ROWS - 1 :] for segment in own]
        lanes = [*lanes[: MAX_ROWS - 1], ("all others", rest)]
    figure = Figure((PAGE_INCHES, 0.95 + 0.26 * len(lanes)))
    axes = figure.subplots()
    for row, (_, own) in enumerate(lanes):
        bars = [(segment.start, segment.end - segment.start) for segment in own]
        colours = [EFFORT_COLOURS[segment.effort] for segment in own]
        axes.broken_barh(bars, (row - 0.35, 0.7), color=colours, linewidth=0.3)
    rows = {voice: min(row, len(lanes) - 1) for row, voice in enumerate(turns)}
    for voice, row in rows.items():
        bars = [
            (each.start, each.end - each.start) for each in scan.overlaps if each.voice == voice
        ]
        axes.broken_barh(bars, (row - 0.35, 0.7), color=OVERLAP_COLOUR, linewidth=0.3)
    names = [n if len(n) <= LABEL_LENGTH else f"{n[: LABEL_LENGTH - 1]}…" for n, _ in lanes]
    axes.set_yticks(range(len(lanes)), names)
    axes.set(xlim=(0, scan.seconds), ylim=(len(lanes) - 0.5, -0.5), xlabel="Time")
    unit = 3600 if scan.seconds > 6 * 3600 else 60 if scan.seconds > 360 else 1
    ticks = MaxNLocator(8, steps=[1, 2, 3, 5, 10], integer=True).tick_values(0, scan.seconds / unit)
    axes.set_xticks([tick * unit for tick in ticks if 0 <= tick * unit <= scan.seconds])
    axes.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: clock(seconds)[:-2]))
    axes.grid(True, axis="x")
    axes.set_axisbelow(True)
    keys = [Patch(color=colour, label=effort) for effort, colour in EFFORT_COLOURS.items()]
    keys += [Patch(color=OVERLAP_COLOUR, label="overlap")] * bool(scan.overlaps)
    figure.legend(handles=keys, loc="outside upper right", ncols=len(keys))
    return figure
