"""Running a command, and what it cost."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

import reportgen

REPORTGEN = Path(sys.executable).with_name("reportgen")
_SECONDS_BETWEEN_LOOKS = 0.02

Command = Sequence[object]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # the peak resident memory of all its processes together
    largest_megabytes: float  # and of any one of them


def report_command(folder: Path, spec: dict[str, Any], formats: str = "html") -> Command:
    path = folder / "spec.yaml"
    path.write_text(json.dumps(spec), encoding="utf-8")
    return [REPORTGEN, "run", path, "--out", folder / "out", "--format", formats, "--quiet"]


def seconds(command: Command) -> float:
    start = time.perf_counter()
    subprocess.run([str(part) for part in command], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def in_turn(commands: Sequence[Command], rounds: int) -> list[float]:
    """Median seconds. Taking turns lets a busy spell of the machine fall on all alike."""
    times = [[seconds(command) for command in commands] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def watched(command: Command) -> Cost:
    start, peak, largest = time.perf_counter(), 0, 0
    process = psutil.Popen([str(part) for part in command], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            sizes = [part.memory_info().rss for part in (process, *process.children())]
            peak, largest = max(peak, sum(sizes)), max(largest, *sizes)
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Cost(time.perf_counter() - start, peak / 1e6, largest / 1e6)


def build_seconds(spec: dict[str, Any], rounds: int) -> float:
    """The median for `reportgen.build`, after one call to warm up."""
    times = []
    for _ in range(rounds + 1):
        start = time.perf_counter()
        reportgen.build_all(spec)
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])
