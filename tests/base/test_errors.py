import ast
import pickle
import re
from typing import get_args

import numpy as np
import pytest

import stentor
from stentor.base.errors import OptionError, RecordingError, Refusal
from stentor.base.messages import Code, Message
from stentor.cli.terminal import as_flags
from support import RATE, ROOT, samples, save

SOURCES = sorted((ROOT / "src").rglob("*.py"))


def test_each_front_end_spells_an_option_and_leaves_a_file_name_alone():
    name = "`track=`.wav"
    inner = RecordingError(t"choose a {'raw_rate':option}", "no-header", tracks=2)
    outer = Message(t"{name}: {inner}", file=name)
    assert outer == "`track=`.wav: choose a `raw_rate=`"
    assert as_flags(outer) == "`track=`.wav: choose a --raw-rate"
    assert (outer.code, outer.fields) == ("no-header", {"tracks": 2, "file": name})


def test_an_error_without_a_code_has_that_of_its_kind():
    assert (OptionError("no").code, Refusal("a.wav", "no").code) == ("bad-option", "bad-audio")


def test_a_code_survives_the_way_from_a_worker():
    sent = RecordingError(t"choose a {'track':option}", "many-tracks", tracks=2)
    error, refusal = pickle.loads(pickle.dumps([sent, Refusal("a", sent.message)]))
    for each, text in (error, error.message), (refusal, refusal.error):
        assert (each.code, each.fields) == ("many-tracks", {"tracks": 2})
        assert as_flags(text) == "choose a --track"


def test_a_refusal_has_its_code_in_python_and_in_json(cli, store, tmp_path):
    (tmp_path / "text.wav").write_text("no audio")
    save(tmp_path / "quiet.wav", np.zeros(RATE))
    save(tmp_path / "speech.wav", samples("john", "smoke"))
    files = [tmp_path / name for name in ("text.wav", "quiet.wav", "speech.wav")]
    codes = ["not-audio", "no-speech", None]
    assert [getattr(r, "code", None) for r in stentor.identify(files, store=store)] == codes
    lines = cli("identify", *files, "--store", store, "--format", "jsonl").lines
    assert [line.get("code") for line in lines] == codes
    with pytest.raises(stentor.StentorError) as raised:
        stentor.verify("Eve", files[2], store=store)
    assert (raised.value.code, raised.value.fields) == ("not-enrolled", {"name": "Eve"})


def test_the_docs_list_every_code_and_no_other():
    page = (ROOT / "docs" / "errors.md").read_text(encoding="utf-8")
    cells = " ".join(re.findall(r"^\| (`.*?) \|", page, re.MULTILINE))
    assert sorted(re.findall("`(.*?)`", cells)) == sorted(get_args(Code))


def test_no_message_spells_a_keyword_itself():
    """The terminal would print it as it stands, in place of the flag."""
    found = []
    for path in SOURCES:
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = (n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings)
        found += [text for text in texts if re.search(r"`\w+=`", str(text))]
    assert found == []
