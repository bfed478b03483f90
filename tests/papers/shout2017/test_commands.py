import csv
import os
import shutil

import numpy as np
import pytest
from scipy.signal import lfilter

from stentor import Recording, read_corpus
from stentor.audio.decode import decode
from stentor.audio.encode import write_audio
from stentor.base.tables import write_table
from stentor.encoders.ivector import IVectorSettings
from stentor.encoders.training.ivector import fit_ivector
from stentor.papers.shout2017.experiment.rotation import splits
from stentor.papers.shout2017.mapping.model import load_mapping
from support import KNOWN, RATE, SEXES, TEXTS, clip, samples

FERRY = clip("john", "ferry")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Each voice's sentences, and copies with a flatter spectrum that stand for its shouts."""
    folder, rows = tmp_path_factory.mktemp("pairs"), []
    for voice, sex in SEXES.items():
        for text in TEXTS[:4]:
            normal = samples(voice, text)[: 3 * RATE] / 2
            for effort, signal in (("normal", normal), ("shouted", lfilter([1, -0.9], 1, normal))):
                write_audio(folder / (name := f"{voice}-{text}-{effort}.wav"), signal, RATE)
                rows.append(
                    {"path": name, "speaker": voice, "sex": sex, "text": text, "effort": effort}
                )
    write_table(folder / "corpus.csv", rows)
    return folder


def brightness(path):
    signal = decode(Recording(path)).samples
    return np.diff(signal).var() / signal.var()


def test_convert_needs_no_training_and_draws_a_plot(cli, tmp_path):
    output, plot = tmp_path / "out.flac", tmp_path / "out.png"
    done = cli("convert", FERRY, "--output", output, "--plot", plot, "--format", "jsonl")
    assert done.status == 0 and done.lines[0]["output"] == str(output)
    assert len(decode(Recording(output)).samples) == len(samples("john", "ferry"))
    assert brightness(output) > brightness(FERRY)
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_a_folder_keeps_its_layout_and_goes_on_after_a_bad_file(cli, tmp_path):
    source = shutil.copytree(KNOWN, tmp_path / "in")
    write_audio(source / "john" / "bees.wav", samples("john", "smoke"), RATE)
    write_audio(source / "silent.wav", np.zeros(RATE), RATE)
    done = cli("convert", source, "--output", tmp_path / "out")
    assert done.status == 1 and "silent.wav: no speech found" in done.err
    written = {p.relative_to(tmp_path / "out").as_posix() for p in tmp_path.glob("out/**/*.wav")}
    assert len(written) == 7 and {"john/bees.wav", "john/bees-2.wav", "ljspeech/bees.wav"} < written


@pytest.mark.parametrize("output", ["a.wav", ".", "link.wav"])
def test_an_input_is_never_overwritten(cli, tmp_path, output):
    write_audio(source := tmp_path / "a.wav", samples("john", "ferry"), RATE)
    os.link(source, tmp_path / "link.wav")
    before = source.read_bytes()
    done = cli("convert", source, "--output", tmp_path / output)
    assert done.status == 2 and "is an input" in done.err
    assert source.read_bytes() == before


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((FERRY, "-o", "a.mp3"), "must end in .wav or .flac"),
        ((KNOWN, "-o", "a.wav"), "6 recordings need a folder"),
        ((KNOWN, "-o", "out", "--plot", "a.png"), "--plot draws one recording"),
        ((FERRY, "-o", "a.wav", "--plot", "a.txt"), "must end in .png"),
        ((FERRY, "-o", "a.wav", "--mapping", FERRY), "not a Stentor model file"),
    ],
)
def test_a_bad_request_writes_nothing(cli, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    done = cli("convert", *words)
    assert done.status == 2 and message in done.err
    assert not list(tmp_path.iterdir())


def test_a_mapping_per_speaker_in_reverse_at_8_khz(cli, corpus, tmp_path):
    mapping, shout = tmp_path / "m.safetensors", corpus / "john-bees-shouted.wav"
    options = "--source", "shouted", "--target", "normal", "--per", "speaker", "--rate", 8000
    done = cli("train", "mapping", corpus, "-o", mapping, *options, "--format", "jsonl")
    assert [(line["group"], line["pairs"]) for line in done.lines] == [
        (v, 4) for v in sorted(SEXES)
    ]
    convert = "convert", "--mapping", mapping, "--format", "jsonl"
    done = cli(*convert, shout, "-o", tmp_path / "a.wav")
    assert done.status == 2 and "give --speaker as one of: cori, john, ljspeech" in done.err
    assert (
        cli(*convert, shout, "-o", tmp_path / "a.wav", "--speaker", "john").lines[0]["rate"] == 8000
    )
    assert brightness(tmp_path / "a.wav") < brightness(shout) / 2
    assert len(cli(*convert, "--from", corpus, "-o", tmp_path / "all").lines) == 24


def test_a_mapping_per_sex_survives_a_lost_recording(cli, corpus, tmp_path):
    copy = shutil.copytree(corpus, tmp_path / "copy")
    (copy / "cori-bees-shouted.wav").unlink()
    done = cli("train", "mapping", copy, "-o", tmp_path / "m", "--per", "sex", "--format", "jsonl")
    assert done.status == 1 and done.err.count("cori-bees-shouted.wav") == 1
    assert [(line["group"], line["rate"], line["pairs"]) for line in done.lines] == [
        ("f", 8000, 7), ("f", RATE, 7), ("m", 8000, 4), ("m", RATE, 4),
    ]  # fmt: skip
    assert load_mapping(tmp_path / "m").per == "sex"


def test_training_says_what_is_missing(cli, corpus, tmp_path):
    train = "train", "mapping", "-o", tmp_path / "m"
    assert "path, speaker, text and effort" in cli(*train, KNOWN).err
    assert "8000 or 16000" in cli(*train, corpus, "--rate", 44_100).err
    assert "fewer components" in cli(*train, corpus, "--components", 999, "--rate", 8000).err
    assert "is an input" in cli("train", "mapping", corpus, "-o", corpus / "corpus.csv").err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("count", "turns", "half"), [(24, 12, 12), (9, 9, 4), (2, 2, 1)])
def test_rotations_never_test_what_they_enrol(count, turns, half):
    found = splits(count)
    assert len(set(found)) == turns
    assert all(len({*s.enrolled, *s.tested}) == 2 * half == 2 * len(s.tested) for s in found)


def test_table_one(cli, corpus, tmp_path):
    normal = [r for r in read_corpus(corpus) if r.effort == "normal"]
    fit_ivector(normal, IVectorSettings(segment_seconds=1)).to_file().save(tmp_path / "m")
    command = "reproduce", "shout-mapping", corpus, "--model", tmp_path / "m"
    done = cli(*command, "--format", "jsonl")
    assert done.status == 0 and "left out" in done.err and "john" in done.err
    rows = {(line["mapping"], line["condition"]): line for line in done.lines}
    baseline, own = rows["baseline", "S–N"], rows["SD", "S–Ŝ"]
    assert len(rows) == 12 and (own["pooled_tests"], own["single_tests"]) == (8, 16)
    assert rows["baseline", "N–N"]["pooled"] == {"male": None, "female": 100, "all": 100}
    assert (baseline["paper"]["all"], own["paper"]["all"]) == (42.8, 73.5)
    assert (
        own["pooled"]["all"] == 100 and own["frame_distance_db"] < baseline["frame_distance_db"] / 2
    )
    assert "95.5  96.2  95.8" in cli(*command, "--utterances", 1).out
    lines = cli(*command, "--utterances", 1, "--format", "csv").out.splitlines()
    assert next(csv.DictReader(lines))["paper_female"] == "96.2"


def test_table_one_says_what_is_missing(cli, corpus, tmp_path):
    rows = [
        {"path": r.name, "speaker": r.speaker, "text": r.text, "effort": r.effort, "sex": r.sex}
        for r in read_corpus(corpus)
    ]
    write_table(tmp_path / "alone.csv", [row for row in rows if row["speaker"] != "cori"])
    write_table(tmp_path / "sexless.csv", [row | {"sex": ""} for row in rows])
    assert (
        "two speakers of one sex" in cli("reproduce", "shout-mapping", tmp_path / "alone.csv").err
    )
    assert "no pair has a sex" in cli("reproduce", "shout-mapping", tmp_path / "sexless.csv").err
