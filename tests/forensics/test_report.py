import hashlib
import html
import re
import shutil

import numpy as np
import pytest

import stentor
from stentor import Case, Encoded, Recording
from stentor.forensics import validation
from support import KNOWN, clip, samples, save

HOSTILE = '</style><b>"{{ 7 }}" & co'


def prose(page):
    body = page.read_text(encoding="utf-8").partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


@pytest.fixture(scope="module")
def readers(shared):
    """Two sessions each of some women who read aloud."""
    people = {}
    for recording in stentor.read_corpus(shared / "speech" / "chapters"):
        if recording.sex == "f":
            people.setdefault(recording.speaker, []).append(recording)
    return list(people.values())


def test_a_validated_report_is_complete_and_prints(
    readers, exact_campplus, tmp_path, chromium, monkeypatch, lenient
):
    monkeypatch.setattr(validation, "RESAMPLES", 20)
    content = readers[0][-1].path.read_bytes()
    details = dict.fromkeys(vars(Case()).keys() - {"exhibits"}, HOSTILE)
    comparison = stentor.compare(
        readers[0][0],
        Recording(Encoded(content, "<b>a & b.opus"), effort="normal"),
        case=Case(**details, exhibits={"<b>a & b.opus": "The 999 call"}),
        population=[r for own in readers[:9] for r in (own[1], own[-2])],
        model=exact_campplus,
    )
    said = stentor.state(comparison, comparison.findings[0])
    assert said.validated and said.strength.endswith("support for the same speaker")
    assert 0 < said.log10_lr_low <= said.log10_lr <= said.log10_lr_high
    page, pdf = tmp_path / "report.html", tmp_path / "report.pdf"
    stentor.write_comparison_report(comparison, page)
    text = prose(page)
    for wanted in (
        *(said.conclusion, f"{said.score:.3f}", "The 999 call", "Tippett", "Signature", "CAM++"),
        *("8 speakers in 16 recordings", "16 in all; 8 speakers with two or more"),
        *(comparison.population.sha256, exact_campplus.digest, hashlib.sha256(content).hexdigest()),
        f"in this case ({readers[0][0].speaker})",
    ):
        assert wanted in text
    assert text.count(HOSTILE) == len(details) + 1  # the examiner signs too
    rendered = chromium("--dump-dom", page.as_uri())
    assert "<b>" not in rendered
    assert set(re.findall(r'(?:src|href)="(.{10})', rendered)) == {"data:image"}
    chromium(f"--print-to-pdf={pdf}", page.as_uri())
    sizes = re.findall(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)\]", pdf.read_bytes())
    assert {(round(float(w)), round(float(h))) for w, h in sizes} == {(595, 842)}


def test_a_bare_report_has_lines_to_fill_in_and_claims_nothing(cli, tmp_path):
    page = tmp_path / "report.html"
    phone = save(tmp_path / "phone.wav", samples("john", "smoke"), rate=8_000)
    cli("compare", KNOWN / "john", "--questioned", phone, "--report", page)
    text = prose(page)
    assert "Conclusion Not validated for this case" in text
    assert "A population that would do has 30 or more men" in text
    assert "much weaker than campplus" in text
    assert not re.search("Tippett|support for", text)
    assert page.read_text(encoding="utf-8").count('class="blank"') == 5 + 2 + 4
    assert float(re.search(r" 8,000 Hz.*?bandwidth ([\d.]+) kHz", text)[1]) <= 4


def test_a_matrix_warns_once_and_names_no_option(cli, few, tmp_path):
    page = tmp_path / "report.html"
    sides = [samples(voice, "bridge")[:60_000] for voice in ("john", "cori")]
    both = save(tmp_path / "both.wav", np.column_stack(sides))
    asked = [shutil.copy(clip(voice, "smoke"), tmp_path) for voice in ("john", "cori")]
    words = ("--known", KNOWN, "--questioned", *asked, both, "--population", few)
    done = cli("compare", *words, "--report", page)
    text = prose(page)
    assert "Questioned john ljspeech Q1" in text
    assert "--channel" in done.err and "could not be used: both.wav" in text.replace(
        f"{tmp_path}/", ""
    )
    assert not re.search("--[a-z]|`", text)
    for said in (text, done.out):
        assert said.count("much weaker than campplus") == 1
        assert said.count("john was taken for a man") == 1
    assert "This applies to: Q1 against john; Q2 against john." in text
