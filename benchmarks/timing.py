"""Timing contenders in turn, so that a busy moment slows them alike."""

import math
import os
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile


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


def process(command: Sequence[object], *, ledger: Path | None = None) -> Finished:
    """Run a command, with an empty ledger unless one is given. Exit 5 is still a result."""
    with TemporaryDirectory() as empty, TemporaryFile("w+") as out, TemporaryFile("w+") as err:
        environment = os.environ | {"CUTLINE_LEDGER": str(ledger or empty)}
        start = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), stdout=out, stderr=err, env=environment)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0), err.seek(0)
        if child.returncode not in (0, 5):
            raise SystemExit(f"{command} failed: {err.read()}")
        return Finished(out.read(), seconds, usage.ru_maxrss / 2**20)


def table(title: str, *header: str) -> None:
    print(f"\n## {title}\n")
    row(*header)
    row(*["---"] * len(header))


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
