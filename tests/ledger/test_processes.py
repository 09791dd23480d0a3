"""Kills, races, a full disk and a read-only ledger, with real processes."""

import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from cutline.study.sealed import log

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and signals")

# The command, killed just before the given call that changes or syncs a file.
KILLED = """
import os, signal, sys
from cutline.cli import main
left = int(sys.argv.pop(1))
def deadly(call):
    def counted(*arguments):
        global left
        if not (left := left - 1):
            os.kill(os.getpid(), signal.SIGKILL)
        return call(*arguments)
    return counted
os.fsync, os.replace = deadly(os.fsync), deadly(os.replace)
main()
"""
# The command, held at the lock until the test says go, so that all have judged the rows fresh.
HELD = """
import sys
from cutline.cli import main
from cutline.ledger.store import Ledger
locked = Ledger.locked
def held(self):
    print("ready", file=sys.__stderr__, flush=True)
    sys.stdin.readline()
    return locked(self)
Ledger.locked = held
main()
"""
FULL = """
import resource
from cutline.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))
main()
"""


def command(*arguments, **options):
    python = [sys.executable, "-B", "-u", *map(str, arguments)]
    return subprocess.run(python, capture_output=True, text=True, check=False, **options)


def openings():
    return [event for event in log().events if event.kind == "opening"]


@pytest.fixture(autouse=True)
def selected(own_folder, table, plan_file, run):
    table().write_csv("rows.csv")
    assert run("select", plan_file()).code == 0


def test_a_kill_at_any_point_shows_nothing_and_can_be_finished(run):
    shutil.copytree(".cutline", "before")
    recorded = []
    for point in count(1):
        shutil.rmtree(".cutline")
        shutil.copytree("before", ".cutline")
        ran = command("-c", KILLED, point, "test", "plan.toml", "--json")
        if ran.returncode == 0:
            break
        assert (ran.returncode, ran.stdout) == (-signal.SIGKILL, "")
        recorded.append(len(openings()))
        assert run("test", "plan.toml", "--json").json["status"] == "final"
        assert len(openings()) == 1
    assert recorded == sorted(recorded) and set(recorded) == {0, 1}


def test_of_racing_decisions_exactly_one_is_final(plan_file, run):
    plans = [plan_file(f"{n}.toml", rule) for n, rule in enumerate(["a", "b", "a + b"])]
    for plan in plans:
        run("select", plan)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    racers = [
        subprocess.Popen([sys.executable, "-c", HELD, "test", plan, "--json"], text=True, **pipes)
        for plan in plans
    ]
    assert [racer.stderr.readline() for racer in racers] == ["ready\n"] * 3
    for racer in racers:
        print("go", file=racer.stdin, flush=True)
    shown = [racer.communicate()[0] for racer in racers]
    assert sorted(racer.returncode for racer in racers) == [0, 4, 4]
    assert [json.loads(out)["status"] for out in shown if out] == ["final"]
    assert len(openings()) == 1


def test_a_full_disk_shows_nothing_and_tears_nothing(run):
    ran = command("-c", FULL, "test", "plan.toml")
    assert (ran.returncode, ran.stdout) == (2, "") and "Cannot write" in ran.stderr
    assert openings() == list(Path(".cutline").rglob("*.tmp")) == []
    assert run("test", "plan.toml", "--json").json["status"] == "final"


def obey_permissions():
    """Root ignores permissions until it gives up CAP_DAC_OVERRIDE."""
    drop_from_bounding_set, dac_override = 24, 1
    ctypes.CDLL(None).prctl(drop_from_bounding_set, dac_override, 0, 0, 0)


def read_only_test():
    paths = [Path(".cutline"), *Path(".cutline").rglob("*")]
    for path in paths:
        path.chmod(0o555)
    try:
        options = {"preexec_fn": obey_permissions} if os.getuid() == 0 else {}
        if command("-c", "open('.cutline/probe', 'w')", **options).returncode == 0:
            pytest.skip("permissions are not enforced here")
        return command("-m", "cutline", "test", "plan.toml", "--json", **options)
    finally:
        for path in paths:
            path.chmod(0o755)


def test_a_read_only_ledger_replays_but_opens_nothing(run):
    refused = read_only_test()
    assert (refused.returncode, refused.stdout) == (2, "") and "Cannot write" in refused.stderr
    first = run("test", "plan.toml", "--json").json
    assert first["status"] == "final"
    assert json.loads(read_only_test().stdout)["test"] == first["test"]
