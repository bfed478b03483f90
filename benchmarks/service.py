"""The service over loopback: live delay, upload throughput, overload, and live against `scan`.

    python benchmarks/service.py DATA

It takes about three minutes, on a machine that does nothing else. The clients share the server's
cores. Twelve RAVDESS speakers are enrolled, and the traffic is their other sentence and a
stranger's.
"""

import asyncio
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path

import numpy as np
import psutil
from websockets.asyncio.client import connect

import stentor
from harness import channels
from harness.conversations import radio_log, talk
from harness.corpora import EFFORTS, halves
from harness.options import parser_for, print_row
from stentor.audio.encode import as_pcm, write_audio
from stentor.audio.spectrum import RATE

TOKEN = "benchmark"
MESSAGE_SECONDS = 0.1
CLIENTS = 16
ROWS = ("delay", "uploads", "overload", "names")


def enrol(corpus, count, store, model):
    """Enrol `count` speakers. Returns their other sentences, and those of one more, in pools."""
    recordings = [r for r in stentor.read_corpus(corpus) if r.effort in EFFORTS]
    names = sorted({r.speaker for r in recordings})[: count + 1]
    half, pools, known = halves(recordings), {}, []
    for key in product(names, EFFORTS):
        own = [r for r in recordings if (r.speaker, r.effort) == key]
        known += [r for r in own if half[r.text] == 0 and r.speaker != names[-1]][:4]
        pools[key] = [r for r in own if half[r.text] == 1]
    stentor.enroll_corpus(known, store=store, model=model)
    return {key: pool for key, pool in pools.items() if pool}


@contextmanager
def serving(store):
    line = [sys.executable, "-m", "stentor", "serve", "--port", "0", "--store", store]
    environment = os.environ | {"STENTOR_TOKEN": TOKEN}
    with psutil.Popen(line, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            yield server, int(server.stdout.readline().rpartition(":")[2].strip("/\n"))
        finally:
            server.terminate()


def stream_to(port):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    return connect(f"ws://127.0.0.1:{port}/v1/listen", additional_headers=headers, proxy=None)


def traffic(clips, seconds, random):
    """Faint hiss, with a transmission a third of the time. Returns it, and when each one ends."""
    sound, ends = random.normal(0, 5e-4, round((seconds + 6) * RATE)), []
    now = random.uniform(0.5, 9)
    while now < seconds:
        clip = clips[random.integers(len(clips))]
        sound[round(now * RATE) :][: len(clip)] += clip
        ends.append(now + len(clip) / RATE)
        now = ends[-1] + random.uniform(3, 9)
    return as_pcm(sound), ends


async def delays_of(port, pcm, ends, offset):
    """Send each message once its last sample would have been spoken."""
    size, arrivals = round(2 * RATE * MESSAGE_SECONDS), []
    await asyncio.sleep(offset)
    async with stream_to(port) as socket:
        start = time.monotonic()

        async def send():
            for number, at in enumerate(range(0, len(pcm), size), 1):
                await asyncio.sleep(start + number * MESSAGE_SECONDS - time.monotonic())
                await socket.send(pcm[at : at + size])
            await socket.send(b"")

        sending = asyncio.create_task(send())
        async for message in socket:
            arrivals.append((json.loads(message)["end"], time.monotonic() - start))
        await sending
    return [max((t for e, t in arrivals if abs(e - end) < 1), default=np.inf) - end for end in ends]


async def live_delay(server, port, clips, streams, seconds, random):
    sounds = [traffic(clips, seconds, random) for _ in range(streams)]
    before = sum(server.cpu_times()[:2])
    sent = (delays_of(port, *sound, random.uniform(0, 1)) for sound in sounds)
    delays = np.concatenate(await asyncio.gather(*sent))
    median, late = np.quantile(delays, [0.5, 0.95], method="higher")
    return (
        f"{late:.2f} s at the 95th percentile and {median:.2f} s at the median, of {len(delays)} "
        f"transmissions on {streams} streams, {np.isinf(delays).sum()} of them missed; "
        f"the server used {(sum(server.cpu_times()[:2]) - before) / seconds:.2f} cores"
    )


def upload_of(path):
    part = b'--b\r\nContent-Disposition: form-data; name="audio"; filename="a.wav"\r\n\r\n'
    body = part + path.read_bytes() + b"\r\n--b--\r\n"
    head = f"POST /v1/identify HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n"
    head += f"Content-Type: multipart/form-data; boundary=b\r\nContent-Length: {len(body)}\r\n\r\n"
    return head.encode() + body


async def client(port, uploads, statuses):
    """As light a client as can be, since it shares the cores. It heeds Retry-After."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for upload in uploads:
        writer.write(upload)
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        statuses[status := int(head.split()[1])] += 1
        if status == 429:
            await asyncio.sleep(1)
    writer.close()


async def throughput(port, files, store):
    """Batch and service take turns, twice. The batch's model is loaded before its clock starts."""
    recognizer, seconds, statuses = stentor.Recognizer(store), Counter(), Counter()
    list(recognizer.identify(files[:2]))
    for _ in range(2):
        uploads, start = iter([upload_of(file) for file in files]), time.monotonic()
        await asyncio.gather(*(client(port, uploads, statuses) for _ in range(CLIENTS)))
        seconds["service"] += (middle := time.monotonic()) - start
        list(recognizer.identify(files))
        seconds["batch"] += time.monotonic() - middle
    return (
        f"{seconds['batch'] / seconds['service']:.0%} of the batch: "
        f"{2 * len(files) / seconds['service']:.1f} a second, against "
        f"{2 * len(files) / seconds['batch']:.1f}; statuses {dict(statuses)}"
    )


async def overload(server, port, files, pcm, seconds):
    end, statuses, memory = time.monotonic() + seconds, Counter(), []
    uploads = [upload_of(file) for file in files[:20]]

    def until_the_end():
        while time.monotonic() < end:
            yield from uploads[statuses.total() % len(uploads) :][:1]

    async def unreliable(stall):
        for upload in until_the_end():
            with suppress(ConnectionError):
                _, writer = await asyncio.open_connection("127.0.0.1", port)
                writer.write(upload[: len(upload) // 2])
                await asyncio.sleep(min(stall, end - time.monotonic()))
                writer.transport.abort()

    async def vanishing_stream():
        for _ in until_the_end():
            socket = await stream_to(port)
            await socket.send(pcm)
            await asyncio.sleep(1)
            socket.transport.abort()

    async def watch():
        for _ in until_the_end():
            memory.append(server.memory_info().rss / 1e6)
            await asyncio.sleep(0.5)

    await asyncio.gather(
        *(client(port, until_the_end(), statuses) for _ in range(10 * CLIENTS)),
        *(unreliable(stall) for stall in (0.5, 15) for _ in range(CLIENTS)),
        vanishing_stream(),
        watch(),
    )
    await client(port, uploads[:1], after := Counter())
    peaks = ", ".join(f"{quarter.max():.0f}" for quarter in np.array_split(memory, 4))
    return f"statuses {dict(statuses)}, and then {dict(after)}; peak MB by quarter: {peaks}"


def agreement(store, sound, transmissions):
    """Each transmission's name, or none, is the one that covers the most of it."""
    raw = {"raw_rate": RATE, "raw_encoding": "s16le"}
    live = list(stentor.listen(io.BytesIO(as_pcm(sound)), store=store, **raw))
    scanned = stentor.scan((sound, RATE), store=store).segments

    def names(turns):
        for start, end, _ in transmissions:
            shares = Counter({None: 0})
            for turn in turns:
                shares[turn.speaker] += max(min(end, turn.end) - max(start, turn.start), 0)
            yield shares.most_common(1)[0][0]

    found = [np.array(list(names(turns)), object) for turns in (live, scanned)]
    truth = np.array([name for *_, name in transmissions], object)
    right = [np.sum(each == truth) for each in found]
    wrong = [np.count_nonzero(each) - own for each, own in zip(found, right, strict=True)]
    return (
        f"{np.mean(found[0] == found[1]):.0%} of {len(truth)} transmissions alike; live named "
        f"{right[0]} rightly and {wrong[0]} wrongly, and scan {right[1]} and {wrong[1]}"
    )


async def measure(given, folder):
    random, store = np.random.default_rng(0), folder / "voices.db"
    pools = enrol(given.data / "speech/ravdess", 12, store, given.model)

    def said(seconds):
        clip = talk(list(pools.values())[random.integers(len(pools))], seconds, random)[0]
        return 0.5 * clip / np.abs(clip).max()

    clips = [said(random.uniform(2, 4)) for _ in range(100)]
    files = [folder / f"{number}.wav" for number in range(given.uploads)]
    for file in files:
        write_audio(file, said(3), RATE)
    print(f"Load before the run: {os.getloadavg()[0]:.1f}\n\n| | Measured |\n|---|---|")

    with serving(store) as (server, port):
        if "delay" in given.rows:
            found = await live_delay(server, port, clips, given.streams, given.seconds, random)
            print_row("From the end of a transmission to its name", found)
        if "uploads" in given.rows:
            print_row(
                f"Uploads of 3 s, from {CLIENTS} clients", await throughput(port, files, store)
            )
        if "overload" in given.rows:
            found = await overload(server, port, files, as_pcm(clips[0]), 0.6 * given.seconds)
            print_row("Ten times that load, with clients that stall or vanish", found)
    if "names" in given.rows:
        other = folder / "emodb.db"
        crews = {
            "ravdess": (store, dict(list(pools.items())[-12:])),
            "emodb": (other, enrol(given.data / "speech/emodb", 5, other, given.model)),
        }
        for (corpus, (own, six)), channel in product(crews.items(), given.channels):
            log = radio_log(given.data, six, channel, 50, np.random.default_rng(0))
            print_row(f"Live against `scan`: {corpus}, {channel}", agreement(own, *log))


if __name__ == "__main__":
    parser = parser_for(__doc__, model=True)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument(
        "--channels", nargs="+", choices=channels.FAMILIES, default=["clean", "gsm"]
    )
    parser.add_argument("--streams", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=40)
    parser.add_argument("--uploads", type=int, default=100)
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(measure(parser.parse_args(), Path(scratch)))
