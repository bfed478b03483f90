"""A real Dask scheduler and two worker processes, on loopback."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import pytest
from distributed import Client

import stentor
from support import KNOWN, QUESTIONED, ROOT


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and the workers' processes."""
    described = tmp_path / "scheduler.json"
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    with ExitStack() as stack:

        def start(*words):
            line = [sys.executable, "-m", "dask", *words, *local, "--scheduler-file", described]
            running = subprocess.Popen(line, cwd=tmp_path, stderr=subprocess.DEVNULL)
            stack.callback(running.wait)
            stack.callback(running.kill)
            return running

        start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with Client(scheduler_file=str(described), timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        yield json.loads(described.read_text())["address"], workers


def test_a_cluster_gives_the_local_results(cli, cluster, others, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT / "examples")  # which is not the workers' directory
    found = []
    for name, where in (("local", ()), ("remote", ("--scheduler", cluster[0]))):
        store, prints, model = (tmp_path / f"{name}.{end}" for end in ("db", "npz", "safetensors"))
        assert cli("enroll", "--from", KNOWN.name, "--store", store, *where).status == 0
        named = cli(
            "identify", QUESTIONED.name, "gone.wav", "--store", store, "--format", "jsonl", *where
        )
        assert cli("embed", QUESTIONED.name, "--output", prints, *where).status == 0
        assert (
            cli("train", "gmm-ubm", others, "--components", 2, "--output", model, *where).status
            == 0
        )
        scores = cli("score", "trials.csv", *where).out
        assert (len(named.lines), len(scores.splitlines()) > 5) == (7, True)
        found.append(
            (named.lines, scores, np.load(prints)["embeddings"].tolist(), model.read_bytes())
        )
    assert found[0] == found[1]


def test_killing_a_worker_loses_nothing(cluster, store):
    address, workers = cluster
    files = sorted(QUESTIONED.iterdir()) * 25
    with stentor.cluster_pool(address) as pool:
        results = stentor.Recognizer(store, executor=pool).identify(files)
        first = [next(results) for _ in range(10)]
        workers[0].kill()
        time.sleep(0.1)
        found = [*first, *results]
    assert found == stentor.identify(files[:6], store=store) * 25
