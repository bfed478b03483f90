"""No command loses a recording or a label file, or shows names and voices to other users."""

import os
import shutil
import signal

import pytest

import stentor
from stentor import StentorError
from support import KNOWN, clip, finished, samples, save

SMOKE = clip("john", "smoke")
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and signals")


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("words", "output"),
    [
        (("convert", SMOKE, "-o", "a.flac"), "a.flac"),
        (("convert", SMOKE, "-o", "."), "john-smoke.wav"),
        (("scan", SMOKE, "--no-store", "--textgrid", "a.TextGrid"), "a.TextGrid"),
        (("scan", SMOKE, "--no-store", "--rttm", "turns"), "turns"),
    ],
)
def test_only_force_replaces_audio_or_labels(cli, tmp_path, words, output):
    (path := tmp_path / output).write_text("by hand")
    refused = cli(*words)
    assert (refused.status, path.read_text()) == (2, "by hand")
    assert "--force" in refused.err
    assert cli(*words, "--force").status == 0
    assert path.read_bytes() != b"by hand"


def test_the_python_writers_need_force_too(tmp_path, builtin):
    scan = stentor.scan(SMOKE, anonymous=True, model=builtin)
    for write in (stentor.write_rttm, stentor.write_textgrid):
        (path := tmp_path / "labels").write_text('File type = "ooTextFile"', "utf-16")
        with pytest.raises(StentorError, match="`force=`"):
            write(scan, path)
        write(scan, path, force=True)
        assert "voice-1" in path.read_text()


@pytest.mark.parametrize("name", ["call.flac", "call.dat", "call.ul", "a.TextGrid", "turns.txt"])
def test_other_outputs_never_replace_a_recording_or_labels(cli, tmp_path, name):
    path = tmp_path / name
    if name.startswith("call"):
        save(path, samples("john", "bees"), container="mulaw" if name == "call.ul" else "flac")
    else:
        path.write_text("SPEAKER call 1 0 1 <NA> <NA> ana <NA> <NA>\n")
    content = path.read_bytes()
    for words in (("train", "gmm-ubm", KNOWN, "-o"), ("scan", SMOKE, "--force", "--report")):
        assert "will not be overwritten" in cli(*words, name).err
    assert path.read_bytes() == content


def test_force_replaces_no_input_and_no_recording_with_labels(cli):
    shutil.copy(SMOKE, "a.wav")
    assert "is an input" in cli("convert", "a.wav", "-o", "a.wav", "--force").err
    assert "not a text file" in cli("scan", SMOKE, "--rttm", "a.wav", "--force").err


@posix
def test_reports_exports_and_labels_are_private(cli, tmp_path):
    before = os.umask(0)
    try:
        cli("scan", SMOKE, "--rttm", "a.rttm", "--textgrid", "a.TextGrid", "--report", "a.html")
        cli("compare", KNOWN / "john", "--questioned", SMOKE, "--export", "used")
        cli("convert", clip("john", "bees"), clip("cori", "bees"), "-o", "new/converted")
        cli("embed", SMOKE, "-o", "a.npz")
    finally:
        os.umask(before)
    made = list(tmp_path.rglob("*"))
    assert {"a.rttm", "a.TextGrid", "a.html", "used", "bees.wav", "a.npz"} <= {p.name for p in made}
    assert [path for path in made if path.stat().st_mode & 0o077] == []


def test_a_store_named_like_a_folder_is_refused(cli, tmp_path):
    assert "names a folder" in cli("enroll", "john", SMOKE, "--store", "new/").err
    with pytest.raises(StentorError, match="names a folder"):
        stentor.enroll("john", SMOKE, store="new/")
    assert list(tmp_path.iterdir()) == []


@posix
@pytest.mark.parametrize("module", ["typer", "lazy_loader", "numpy"])
def test_ctrl_c_during_an_import_is_quiet(module):
    interrupt = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
class Finder:
    def find_spec(self, name, *_):
        if name == {module!r}:
            try:
                signal.raise_signal({signal.SIGINT.value})
            except KeyboardInterrupt:
                raise ImportError("as an extension module does")
sys.meta_path.insert(0, Finder())"""
    assert finished("detect", SMOKE, before=interrupt) == (130, "", "")
