"""cutline as users get it: installed outside the checkout."""

import subprocess
import sys
from pathlib import Path

import pytest
from examples import ROOT, run_page

pytestmark = pytest.mark.wheel


def call(*command):
    ran = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def install(folder, requirement):
    call(sys.executable, "-m", "venv", folder)
    call(folder / "bin/python", "-m", "pip", "install", "--quiet", requirement)
    return folder / "bin"


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    call(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    return install(folder / "venv", f"{next(folder.glob('*.whl'))}[demo,sklearn]")


@pytest.mark.parametrize("demo", ["heuristic", "capacity", "flights"])
def test_a_wheel_runs_the_demos(from_wheel, demo):
    assert "Final test" in call(from_wheel / "cutline", "demo", demo)
    assert list(from_wheel.parent.glob("lib/*/site-packages/cutline/py.typed"))


@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/how-to/*.md")), ids=lambda page: page.stem)
def test_a_wheel_runs_the_how_tos(from_wheel, page):
    run_page(page, from_wheel / "python")


def test_a_git_url_needs_no_extras():
    cutline = install(Path("venv").absolute(), f"git+{ROOT.as_uri()}") / "cutline"
    for demo in ("heuristic", "capacity"):
        assert "Final test" in call(cutline, "demo", demo)
    flights = subprocess.run([cutline, "demo", "flights"], capture_output=True, text=True)
    assert (flights.returncode, "pip install" in flights.stderr) == (2, True)
