"""Timing calls and whole processes."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

BENCHMARKS = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Timed[T]:
    """`seconds` is wall time. Only a call has `thread_seconds`, and only a process `peak_mb`."""

    result: T
    seconds: float
    cpu_seconds: float
    thread_seconds: float | None = None
    peak_mb: float | None = None


def timed[T](work: Callable[..., T], /, *args: object, **options: object) -> Timed[T]:
    """Time a call: by the clock, by the CPU time of all threads, and by that of this one."""
    clocks = time.perf_counter, time.process_time, time.thread_time
    starts = [clock() for clock in clocks]
    result = work(*args, **options)
    return Timed(result, *(clock() - start for clock, start in zip(clocks, starts, strict=True)))


def command(*words: object) -> Timed[str]:
    """Run `stentor`. The result is what it printed."""
    return run_python("-m", "stentor", *words)


def run_python(*words: object, cwd: Path | None = None) -> Timed[str]:
    """Run Python. Status 1 with no traceback is a refused file, and anything worse ends the run."""
    line = [sys.executable, *map(str, words)]
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    wall, cpu = time.perf_counter(), _children_cpu_seconds()
    with (
        ThreadPoolExecutor(1) as watcher,
        subprocess.Popen(line, cwd=cwd, env=environment, **pipes) as process,
    ):
        peak = watcher.submit(_peak_mb, process)
        printed, errors = process.communicate()
        seconds = time.perf_counter() - wall
    if process.returncode not in (0, 1) or "Traceback" in errors:
        raise SystemExit(f"{shlex.join(line)} exited with {process.returncode}:\n{errors}")
    return Timed(printed, seconds, _children_cpu_seconds() - cpu, peak_mb=peak.result())


def _children_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _peak_mb(process: subprocess.Popen[str]) -> float:
    peak = 0
    with suppress(psutil.NoSuchProcess):
        watched = psutil.Process(process.pid)
        while process.returncode is None:
            peak = max(peak, watched.memory_info().rss)
            time.sleep(0.02)
    return peak / 1e6
