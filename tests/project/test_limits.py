"""Inputs at and past the stated limits, in a process with capped memory and processor time."""

import json
import os
import sys
import wave

import pytest

from support import KNOWN, QUESTIONED, RATE, ROOT, clip, finished, samples

CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (1200 << 20, 1200 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
"""
capped = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")


def run_capped(*words):
    few_threads = os.environ | {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"}
    return finished(*words, before=CAPPED, env=few_threads)


def long_file(path, hours, speech_at=None):
    """A sparse file at 8 kHz: silence, with one sentence in it."""
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8_000, 0, "NONE", ""))
        file.writeframes(b"")
    with path.open("r+b") as file:
        file.seek(40)
        file.write(b"\xff\xff\xff\xff")
        file.truncate(44 + round(hours * 3600) * RATE)
        if speech_at is not None:
            file.seek(44 + round(speech_at * 3600) * RATE)
            file.write((samples("john", "smoke")[::2] * 30_000).astype("<i2").tobytes())
    return path


@capped
def test_three_hours_do_not_exhaust_memory(store, tmp_path):
    path = long_file(tmp_path / "shift.wav", 3, speech_at=2.9)
    status, out, _ = run_capped("identify", path, "--store", store, "--format", "jsonl")
    assert status == 0
    assert json.loads(out)["candidates"][0]["speaker"] == "john"


@capped
@pytest.mark.parametrize(
    ("command", "hours", "cause"),
    [("detect", 50, "48 hours"), ("scan", 50, "48 hours"), ("analyze", 3, "60 minutes")],
)
def test_an_overlong_file_is_refused_at_once(tmp_path, command, hours, cause):
    (tmp_path / "ana").mkdir()
    path = long_file(tmp_path / "ana" / "long.wav", hours)
    status, _, err = run_capped(command, tmp_path if command == "analyze" else path)
    assert status == 2
    assert cause in err


@capped
def test_an_oversized_list_is_refused_at_once(tmp_path):
    with (tmp_path / "list.csv").open("wb") as file:
        file.write(b"path\n")
        file.truncate(5 << 30)
    status, _, err = run_capped("detect", "--from", tmp_path / "list.csv")
    assert status == 2
    assert "limit" in err


WATCH_SOCKETS = """
import os, sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        os._exit(99)
sys.addaudithook(watch)
"""


def test_the_main_commands_open_no_connection(store, tmp_path):
    for words in (
        ("enroll", "cori", clip("cori", "bees"), "--store", store),
        ("identify", QUESTIONED, "--store", store),
        (
            "compare",
            KNOWN / "john",
            "--questioned",
            clip("john", "smoke"),
            "--report",
            tmp_path / "r.html",
        ),
        ("score", ROOT / "examples" / "trials.csv"),
    ):
        assert finished(*words, before=WATCH_SOCKETS)[0] == 0


def test_a_pool_limits_blas_even_when_it_is_the_first_thing_imported():
    program = """
import stentor, threadpoolctl
with stentor.local_pool():
    import numpy
    print({found["num_threads"] for found in threadpoolctl.threadpool_info()} - {1})
"""
    assert finished("--version", before=program)[1].startswith("set()")


def test_help_and_identify_leave_slow_libraries_alone(store):
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    assert "numpy" not in finished("--help", before=report)[1].split()
    loaded = finished("identify", clip("john", "smoke"), "--store", store, before=report)[1].split()
    assert "numpy" in loaded
    assert not {"scipy", "sklearn", "matplotlib", "onnx"} & set(loaded)
