"""Time a command and watch its memory."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float
    """The peak of resident memory, summed over the process and its children."""
    output: str


def measure(*command: object) -> Cost:
    peak = 0
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = psutil.Popen(list(map(str, command)), stdout=output)
        while True:
            try:
                status = process.wait(0.02)
                break
            except (psutil.TimeoutExpired, subprocess.TimeoutExpired):
                with suppress(psutil.NoSuchProcess):
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(member.memory_info().rss for member in family))
        seconds = time.perf_counter() - start
        if status:
            raise SystemExit(f"{command} failed")
        output.seek(0)
        return Cost(seconds, peak / 1e9, output.read())


def cisgraph(*arguments: object) -> Cost:
    return measure(sys.executable, "-m", "cisgraph", *arguments)


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |")
