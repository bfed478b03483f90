import json
import shutil
from dataclasses import replace

import pytest

import stentor
from stentor import Encoded, Recording, StentorError
from stentor.backend.calibration import Calibration
from stentor.forensics.record import read_record
from support import KNOWN, ROOT, clip


@pytest.fixture(scope="module")
def _filed(builtin, few, tmp_path_factory):
    folder = tmp_path_factory.mktemp("filed")
    shutil.copytree(KNOWN / "ljspeech", folder / "known")
    shutil.copytree(few, folder / "others")
    shutil.copy(ROOT / "examples" / "case.toml", folder)
    call = shutil.copy(clip("ljspeech", "smoke"), folder / "call.opus")
    comparison = stentor.compare(
        folder / "known",
        [Recording(call, spans=((1, float("inf")),)), folder / "gone.wav"],
        case=folder / "case.toml",
        population=folder / "others",
        model=builtin,
    )
    stentor.write_comparison_report(comparison, folder / "report.html")
    return folder


@pytest.fixture
def record(_filed, tmp_path):
    """The record of a case whose whole folder has since moved."""
    return shutil.copytree(_filed, tmp_path / "moved") / "report.record.json"


def differing(record, **options):
    return [each.what for each in stentor.check_record(record, **options).differences]


def test_a_record_holds_wherever_its_folder_is_and_however_it_is_laid_out(cli, record):
    content = json.loads(record.read_text(encoding="utf-8"))
    record.write_text(json.dumps(content, sort_keys=True, indent=4), "utf-8-sig", newline="\r\n")
    done = cli("case", "check", record)
    assert (done.status, "Nothing differs" in done.out) == (0, True)
    assert content["sha256"] in done.out
    assert content["sha256"] in record.with_name("report.html").read_text(encoding="utf-8")


def test_each_changed_file_is_named_with_the_results_that_it_changes(cli, record):
    shutil.copy(clip("cori", "smoke"), record.with_name("call.opus"))
    for name in ("report.html", "case.toml", "others/corpus.csv"):
        with (record.parent / name).open("a") as file:
            file.write("\n")
    done = cli("case", "check", record, "--format", "jsonl")
    assert done.status == 1
    found = [line["what"].split() for line in done.lines]
    hashed = [words[-1].split("/")[-1] for words in found if words[0] == "SHA-256"]
    assert hashed == ["report.html", "case.toml", "corpus.csv", "call.opus"]
    assert {"score", "log10_lr"} <= {words[0] for words in found}


def test_an_edited_result_and_another_calibration_are_both_found(record, builtin):
    content = json.loads(record.read_text(encoding="utf-8"))
    content["record"]["results"][0][0]["strength"] = "strong support for the same speaker"
    record.write_text(json.dumps(content))
    facts = {
        **builtin.card.calibration,
        "separation_doubt": Calibration.of(builtin).separation_doubt + 1e-6,
    }
    model = replace(builtin, card=replace(builtin.card, calibration=facts))
    edited, calibration, strength = differing(record, model=model)
    assert edited == "SHA-256 of the record"
    assert calibration == "SHA-256 of the general calibration"
    assert strength.startswith("strength of")


def test_a_missing_recording_is_named_and_nothing_is_claimed(cli, record):
    (record.parent / "others" / "cori82-ferry.wav").unlink()
    done = cli("case", "check", record)
    assert done.status == 1
    assert "cori82-ferry.wav differs" in done.out
    assert "not repeated" in done.out


def test_uploaded_audio_is_found_by_name_and_hash(builtin, tmp_path):
    sides = [Encoded(clip("john", t).read_bytes(), "a.opus") for t in ("bees", "smoke")]
    comparison = stentor.compare(*sides, model=builtin)
    record = stentor.write_comparison_report(comparison, tmp_path / "report.html")
    assert not stentor.check_record(record).repeated
    for folder, side in zip("12", sides, strict=True):
        (tmp_path / "discs" / folder).mkdir(parents=True)
        (tmp_path / "discs" / folder / "a.opus").write_bytes(side.data)
    assert differing(record, files=tmp_path / "discs") == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:-20], "not JSON"),
        (lambda text: "[]", "not the record"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "newer Stentor"),
        (lambda text: text.replace('"known"', '"gone"'), "record.known: field required"),
    ],
)
def test_what_is_no_record_is_refused_with_its_cause(record, change, cause):
    record.write_text(change(record.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(StentorError, match=cause):
        read_record(record)
