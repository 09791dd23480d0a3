"""The docs' examples run, their links lead somewhere, and they cover the whole interface."""

import doctest
import importlib
import re
import sys
from pathlib import Path

import pytest
from examples import ROOT, run_page

import cutline
from cutline.cli import app
from cutline.metrics import COSTS, STANDARD
from cutline.plan.convert import json_schema

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
NEEDS_SPARK = pytest.mark.spark


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.stem, marks=[NEEDS_SPARK] * (page.stem == "spark"))
        for page in PAGES
        if re.search("^```(python|sh)$", page.read_text("utf-8"), re.M)
    ],
)
def test_examples_run(page):
    run_page(page, Path(sys.executable))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def undocumented(names, page):
    text = (ROOT / page).read_text("utf-8")
    return [name for name in names if not re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)]


def test_everything_is_documented():
    commands = [f"cutline {name}" for name in app.commands]
    keys = [key for section in json_schema()["$defs"].values() for key in section["properties"]]
    public = [name for name in cutline.__all__ if not name.endswith("Error")]
    pages = [page.relative_to(ROOT).as_posix() for page in PAGES[1:]]
    assert undocumented(commands, "docs/commands.md") == []
    assert undocumented([*keys, *STANDARD, *COSTS], "docs/plan.md") == []
    assert undocumented(public, "docs/python.md") == []
    assert undocumented(pages, "README.md") == []


@pytest.mark.parametrize("module", ["plan.plan", "study.arrays", "study.sweep"])
def test_docstring_examples(module):
    found = doctest.testmod(importlib.import_module(f"cutline.{module}"))
    assert (found.failed, found.attempted > 0) == (0, True)
