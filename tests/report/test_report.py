import re
import subprocess
import sys
from html.parser import HTMLParser

import msgspec
import numpy as np
import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace
from report.studies import HOSTILE, frame, full_study, hostile_study, run

from cutline.results.final import TestResult
from cutline.results.seal import Event, Seal
from cutline.views.report import notebook_html, render_html, render_markdown


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self._texts = [], set(), []
        self.feed(html)
        self.text = " ".join(" ".join(self._texts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        if self.lasttag not in ("style", "script"):
            self._texts.append(data)


def first_screen(result):
    return Parsed(notebook_html(result)).text


def test_the_first_screen_gives_the_rule_its_requirements_and_its_gains():
    _, result = full_study()
    text, gain = first_screen(result), result.gain["current"]
    low, high = result.test.intervals["precision"]
    assert f"p >= {result.threshold!r}" in text
    assert "Each day keeps its first 6 alerts" in text
    assert (
        f"precision >= 0.3 {result.test.metrics['precision']:.1%} {low:.1%} to {high:.1%} "
        f"{result.requirements['precision >= 0.3']}"
    ) in text
    assert (
        f"{gain.estimate:+,.0f} " in text and f"to {gain.interval[1]:+,.0f} {gain.verdict}" in text
    )
    assert "The rule's saving" in text


@pytest.mark.parametrize(
    ("standing", "words"),
    [
        ("final", "Final result"),
        ("resplit", "Resplit result Not final"),
        ("development", "Development result Not final"),
        ("sealed", "Test still sealed"),
        ("spent", "Test already spent"),
        ("absent", "No test rows"),
    ],
)
def test_the_standing_heads_the_page(standing, words):
    selection, result = full_study()
    tested = standing in ("final", "resplit", "development")
    changed = (
        replace(result, status=standing) if tested else replace(selection, test_status=standing)
    )
    text = first_screen(changed)
    assert text.startswith(f"model {words}")
    assert ("Final result" in text) == (standing == "final")


def test_a_final_result_admits_a_small_overlap():
    result = replace(full_study()[1], seal=Seal(seen_share=0.03))
    assert "Final result The test was fresh, but for about 3.0% of its rows" in first_screen(result)


def test_earlier_openings_are_on_the_first_screen_and_selections_in_the_history():
    event = Event(
        record="a",
        time="2024-03-04T05:06:07",
        kind="opening",
        plan=None,
        what="old: x >= 1",
        rows=9,
    )
    seal = Seal(openings=[event], selections=[replace(event, kind="selection", what="tried: z")])
    result = replace(full_study()[1], status="development", seal=seal)
    assert "2024-03-04 05:06 UTC: old: x >= 1" in first_screen(result)
    assert "| selection | tried: z |" in render_markdown(result)


def test_sections_appear_only_where_they_apply():
    def headings(result):
        return {
            each.split(" (")[0] for each in re.findall("^## (.*)", render_markdown(result), re.M)
        }

    optional = {"Capacity", "Slices", "Stability over time", "Calibration"}
    assert headings(full_study()[1]) >= optional
    assert not headings(run(frame(300), rules={"model": "p * 9"})[1]) & optional


def test_a_slice_that_fails_stands_out_on_the_first_screen_and_in_its_table():
    rows = frame(6000)
    rows.loc[(rows.region == "south") & (rows.index % 4 > 0), "y"] = 0
    goal = {"maximize": "recall", "require": "precision >= 0.3"}
    _, result = run(rows, goal=goal, report={"slices": ["region"]})
    assert "A requirement fails in 1 of 3 slices." in first_screen(result)
    assert re.findall(r'<tr class="bad"><th scope="row">(\w+)', render_html(result)) == ["south"]
    assert re.search(r"\| south .*\*\*failed\*\* \(precision >= 0.3\)", render_markdown(result))


def test_a_stored_result_gives_the_same_page():
    _, result = full_study()
    stored = msgspec.json.decode(msgspec.json.encode(result), type=TestResult)
    assert render_html(stored) == render_html(result)


def test_text_from_the_data_and_plan_stays_text():
    result = hostile_study()
    page, fragment = Parsed(render_html(result)), Parsed(notebook_html(result))
    assert (page.tags.count("script"), fragment.tags.count("script")) == (1, 0)
    for parsed in (page, fragment):
        assert not {"img", "b"} & set(parsed.tags) and "onerror" not in parsed.attributes
    written = Parsed(
        MarkdownIt().enable(["table", "strikethrough"]).render(render_markdown(result))
    )
    assert not {"a", "img", "b", "script", "em", "s"} & set(written.tags)
    for text in HOSTILE:
        assert text in page.text
        assert text in written.text.replace("\u2060", "")
    assert "\x1b" not in page.text + written.text and "\u202e" not in page.text + written.text


def test_the_page_stays_small_with_many_rules_periods_and_slices():
    _, result = full_study()
    long, load = "<&>" * 2000, result.capacity
    candidate = replace(result.selection.candidates["noise"], condition=long, lost=long)
    value = replace(result.analysis.slices["region"][0], value=long)
    flagged = np.random.default_rng(0).poisson(5, 100_000).tolist()
    rivals = {f"{place}{long}": candidate for place in range(2000)}
    html = render_html(
        replace(
            result,
            selection=replace(result.selection, candidates=result.selection.candidates | rivals),
            capacity=replace(load, flagged=flagged, starts=load.starts[:1] * 100_000),
            analysis=replace(
                result.analysis, slices={f"{n}{long}": [value] * 201 for n in range(100)}
            ),
        )
    )
    assert len(html.encode()) < 3_000_000
    assert "The busiest of every 500 days" in html and "195 more values" in html


@pytest.mark.parametrize(
    "sections",
    [
        {"goal": {"minimize": "alerts"}},
        {"rules": {"model": "p > 0.3"}},
        {"rules": {"model": "0.5"}},
        {"rules": {"model": "p / 0"}},
        {"rules": {"model": "(p - 0.5) * 1.7e308 * 2"}},
        {"rules": {"model": "1e12 + p"}, "data": {"time": "amount"}},
        {"rules": {"model": {"score": "-p", "direction": "lower"}}, "data": {"weight": "w"}},
        {
            "data": {"time": "t"},
            "capacity": {"alerts": 1, "per": "hour", "mode": "every", "share": 0.9},
            "goal": {"maximize": "net_benefit(0.1)", "require": "fpr <= 0.5", "confidence": 0.9},
        },
    ],
)
def test_unusual_studies_have_a_report(sections):
    for result in run(frame(600), **sections):
        assert not re.search(r"\b(nan|None)\b", render_markdown(result))
    page = Parsed(render_html(result))
    assert result.condition in page.text and not re.search(r"\b(nan|None)\b", page.text)


def test_only_charts_need_matplotlib():
    code = "import sys, cutline.views.report; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
