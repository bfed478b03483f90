"""A real `stentor serve` in a process of its own, and clients for it."""

import json
import os
import signal
import time
from contextlib import contextmanager
from dataclasses import dataclass
from subprocess import Popen

import httpx
import numpy as np
from websockets.sync.client import connect

from stentor.audio.encode import as_pcm
from support import RATE, clip, process, samples

TOKEN = "a token/for+tests?"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@dataclass
class Server:
    process: Popen
    announced: str
    url: str
    client: httpx.Client

    @property
    def port(self):
        return httpx.URL(self.url).port

    def upload(self, path, audio, **fields):
        """`audio` is a voice and a text, or a name and the content."""
        if isinstance(audio[1], str):
            audio = clip(*audio).name, clip(*audio).read_bytes()
        return self.client.post(path, files={"audio": audio}, data=fields)

    def socket(self, path, headers=BEARER, **options):
        address = f"ws://127.0.0.1:{self.port}{path}"
        return connect(address, additional_headers=headers, proxy=None, **options)

    def stream(self, sound, query="rate=16000", size=3_200):
        """Send a whole stream, and return its turns."""
        pcm = as_pcm(sound)
        with self.socket(f"/v1/listen?{query}") as socket:
            for start in range(0, len(pcm), size):
                socket.send(pcm[start : start + size])
            socket.send(b"")
            return list(map(json.loads, socket))

    def finished(self, started):
        assert started.status_code == 202, started.text
        path = f"/v1/jobs/{started.json()['id']}"
        return eventually(lambda: (job := self.client.get(path).json())["state"] in _ENDS and job)

    def stop(self):
        """Returns the status, and all that it wrote to standard error."""
        self.process.send_signal(signal.SIGTERM)
        _, errors = self.process.communicate(timeout=120)
        return self.process.returncode, errors


_ENDS = ("done", "failed")


@contextmanager
def serving(home, *words, token=TOKEN, before="", **limits):
    """`limits` replace those of the service, by name. `before` is Python that runs first."""
    before += f"\nfrom stentor.server import limits\nvars(limits).update({limits})"
    environment = os.environ | {"STENTOR_HOME": str(home), "STENTOR_TOKEN": token}
    with process("serve", "--port", 0, *words, before=before, env=environment) as running:
        try:
            announced = running.stdout.readline()
            assert "http://" in announced, running.stderr.read()
            url = announced.split()[-1].partition("/#")[0].rstrip("/")
            with httpx.Client(base_url=url, headers=BEARER, timeout=120, trust_env=False) as client:
                yield Server(running, announced, url, client)
        finally:
            running.kill()


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def burst(voice, text="ferry", seconds=2.5):
    """Speech with no long pause in it, which begins and ends loudly."""
    said = samples(voice, text)
    level = np.abs(said[: len(said) // 800 * 800]).reshape(-1, 800)
    return said[: level.size].reshape(-1, 800)[level.max(1) > 0.03].ravel()[: int(seconds * RATE)]


def silence(seconds):
    return np.zeros(round(seconds * RATE), np.float32)
