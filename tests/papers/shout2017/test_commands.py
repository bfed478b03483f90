import os
import shutil

import numpy as np
import pytest

from stentor import Recording
from stentor.audio.decode import decode
from stentor.audio.encode import write_audio
from stentor.papers.shout2017.mapping import load_mapping
from support import KNOWN, RATE, SEXES, clip, samples

FERRY = clip("john", "ferry")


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
        ((KNOWN, "-o", "out", "--plot", "a.png"), "draws one recording"),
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
    assert done.status == 2 and "as one of: cori, john, ljspeech" in done.err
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
