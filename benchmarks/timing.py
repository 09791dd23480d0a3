"""Timing contenders in turn, so that a busy moment slows them alike."""

import math
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory


def fastest(contenders: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Each contender's least wall time, in seconds."""
    times = dict.fromkeys(contenders, math.inf)
    for _ in range(rounds):
        for name, work in contenders.items():
            start = time.perf_counter()
            work()
            times[name] = min(times[name], time.perf_counter() - start)
    return times


def agree(answers: Mapping[str, float]) -> None:
    first = next(iter(answers.values()))
    if not all(math.isclose(each, first, rel_tol=1e-9) for each in answers.values()):
        raise SystemExit(f"The answers differ: {answers}")


@dataclass(frozen=True)
class Finished:
    out: str
    seconds: float
    peak_gib: float


# A child inherits its parent's peak memory, so a small process in between starts the command.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - start, peak / 2**20, file=sys.stderr)
sys.exit(code)
"""


def process(command: Sequence[object], *, ledger: Path | None = None) -> Finished:
    """Run a command, with an empty ledger unless one is given. Exit 5 is still a result."""
    with TemporaryDirectory() as empty:
        ran = subprocess.run(
            [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)],
            env=os.environ | {"CUTLINE_LEDGER": str(ledger or empty)},
            capture_output=True,
            text=True,
        )
    if ran.returncode not in (0, 5):
        raise SystemExit(f"{command} failed: {ran.stderr}")
    return Finished(ran.stdout, *map(float, ran.stderr.split()[-2:]))


def fastest_process(commands: Mapping[str, Sequence[object]], rounds: int) -> dict[str, float]:
    """Like `fastest`, for whole processes."""
    times = [
        {name: process(each).seconds for name, each in commands.items()} for _ in range(rounds)
    ]
    return {name: min(each[name] for each in times) for name in commands}


def table(title: str, *header: str) -> None:
    print(f"\n## {title}\n")
    row(*header)
    row(*["---"] * len(header))


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
