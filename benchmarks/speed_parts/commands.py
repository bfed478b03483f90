"""Every other command, on a usual input and on ten times as much."""

import stentor
from harness.corpora import LABELS, write_list
from harness.timing import command


def growth(speech, folder):
    nemo, background = (stentor.read_corpus(speech / name) for name in ("nemo", "background"))
    texts = sorted({r.text for r in nemo})
    twins, timings = sorted({r.speaker for r in nemo} - {nemo[0].speaker})[:2], {}
    for size in (1, 10):
        here = folder / f"times-{size}"
        here.mkdir()
        chosen = [r for r in nemo if r.text in texts[: 3 * size]]
        paired, files = write_list(here / "paired.csv", chosen, LABELS), [r.path for r in chosen]
        archive = ("--resume", here / "archive.db", "--in", *files)
        people = [r for r in background if r.speaker.startswith("ocean")][: 100 * size]
        site, store = write_list(here / "site.csv", people, LABELS), ("--store", here / "voices.db")
        case = (nemo[-1].path, "--questioned", nemo[-2].path, "--report", here / "case.html")
        runs = {
            "enroll": ("enroll", "--from", paired, *store),
            "recordings list": ("recordings", "list", nemo[0].speaker, *store),
            "soundcheck script": ("soundcheck", "script", "--output", here / "script.wav", *store),
            "soundcheck add": ("soundcheck", "add", "link", here / "script.wav", *store),
            "scan": ("scan", *files, *store),
            "search": ("search", nemo[-1].path, *archive),
            "search --resume": ("search", nemo[-2].path, *archive),
            "speakers merge": ("speakers", "merge", *twins, *store),
            "migrate": ("migrate", "--model", "builtin", *store),
            "speakers remove": ("speakers", "remove", nemo[0].speaker, *store),
            "calibrate": ("calibrate", site, "--store", here / "site.db"),
            "compare --population": ("compare", *case, "--population", site),
            "embed": ("embed", "--from", paired, "--output", here / "prints.npz"),
            "detect": ("detect", "--from", paired),
            "analyze": ("analyze", paired, "--report", here / "analysis.html"),
            "convert": ("convert", "--from", paired, "--output", here / "converted"),
            "train classifier": ("train", "classifier", paired, "--output", here / "c.safetensors"),
            "train mapping": ("train", "mapping", paired, "--output", here / "m.safetensors"),
            "train ivector": ("train", "ivector", site, "--output", here / "i.safetensors"),
        }
        for name, words in runs.items():
            timings.setdefault(name, []).append(command(*words).seconds)
    for name, (usual, tenfold) in timings.items():
        yield f"`{name}`", f"{usual:.1f} s; on ten times as much, {tenfold:.1f} s"
