import importlib.util
import json
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from dataclasses import dataclass

import pytest
from hypothesis import settings

import stentor
from stentor.base.files import replacing
from stentor.cli.app import run
from stentor.encoders.registry import NAMED
from support import KNOWN, ROOT, crowd

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # some tests import ONNX Runtime before Stentor does
# A shell's background job ignores Ctrl-C, and would pass that on to the commands under test.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


def _need(present, what):
    if not present and os.environ.get("CI"):
        pytest.fail(f"CI needs {what}")
    if not present:
        pytest.skip(f"needs {what}")


@pytest.fixture(scope="session")
def shared():
    """The folder of real speech and the encoder's test copy, beside the checkout."""
    _need((ROOT.parent / "shared" / "speech").is_dir(), "../shared")
    return ROOT.parent / "shared"


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty STENTOR_HOME, so that no test sees the user's models or store."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("STENTOR_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def builtin():
    return stentor.load_model("builtin")


@pytest.fixture(scope="session")
def torch():
    _need(importlib.util.find_spec("torch"), "PyTorch")
    return importlib.import_module("torch")


@pytest.fixture(scope="session")
def installed(shared, tmp_path_factory):
    """A STENTOR_HOME with campplus in it."""
    folder = tmp_path_factory.mktemp("models")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STENTOR_HOME", str(folder))
        stentor.install_model("campplus", source=shared / "encoder" / "campplus_cn_en_common.pt")
    return folder


def _loaded(folder, **how):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STENTOR_HOME", str(folder))
        return stentor.load_model("campplus", **how)


@pytest.fixture(scope="session")
def campplus(installed):
    return _loaded(installed)


@pytest.fixture(scope="session")
def exact_campplus(installed):
    return _loaded(installed, precision="float")


@pytest.fixture(scope="session")
def segmentation_file(request):
    """The segmentation model, downloaded once into pytest's cache."""
    download = NAMED["segmentation"].download
    path = request.config.cache.mkdir("segmentation") / download.sha256
    if not path.exists():
        with suppress(stentor.StentorError), replacing(path) as scratch:
            scratch.write_bytes(download.fetch())
    _need(path.exists(), download.url)
    return path


@pytest.fixture
def segmentation(segmentation_file):
    """Installs the segmentation model for this test."""
    stentor.install_model("segmentation", source=segmentation_file)


@pytest.fixture(scope="session")
def others(tmp_path_factory):
    """A corpus of six people who are not enrolled."""
    return crowd(tmp_path_factory.mktemp("others"))


@pytest.fixture(scope="session")
def ubm(others, tmp_path_factory):
    """The path of a small trained model."""
    output = tmp_path_factory.mktemp("ubm") / "ubm.safetensors"
    return stentor.train_gmm_ubm(others, output, settings=stentor.GmmUbmSettings(components=16))


@pytest.fixture(scope="session")
def _enrolled(builtin, tmp_path_factory):
    path = tmp_path_factory.mktemp("enrolled") / "voices.db"
    stentor.enroll_corpus(KNOWN, store=path, model=builtin)
    return path


@pytest.fixture
def store(_enrolled, tmp_path):
    """A store of this test's own, in which john and ljspeech are enrolled with builtin."""
    (tmp_path / "store").mkdir()
    return shutil.copy2(_enrolled, tmp_path / "store" / "voices.db")


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(capsys):
    """Run a `stentor` command in this process."""

    def call(*words):
        capsys.readouterr()
        status = run([str(word) for word in words])
        return Outcome(status, *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    """Run headless Chromium with the given arguments, and return what it printed."""
    program = shutil.which("chromium") or shutil.which("google-chrome")
    _need(program, "Chromium")
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        f"--user-data-dir={tmp_path_factory.mktemp('chromium')}",
        *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
    ]

    def call(*words):
        line = [program, *flags, *map(str, words)]
        return subprocess.run(line, capture_output=True, text=True, check=True, timeout=120).stdout

    return call
