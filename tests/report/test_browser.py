"""The page in headless Chromium."""

import shutil

import pytest
from report.studies import HOSTILE, frame, full_study, hostile_study, run

from cutline.views.report import render_html

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "These tests need chromium on the PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-background-networking"]
        )


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a result's report. It must request nothing but itself, and log nothing."""
    file, requests, messages = tmp_path / "report.html", [], []

    def open_report(result, *, width=1280, **options):
        file.write_text(render_html(result), encoding="utf-8")
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: messages.append(message.text))
        page.on("pageerror", messages.append)
        page.goto(file.as_uri())
        return page

    yield open_report
    for context in browser.contexts:
        context.close()
    assert (set(requests), messages) == ({file.as_uri()}, [])


def reading(page, name):
    text = page.locator(f'.slider dd[data-name="{name}"]').inner_text().replace(",", "")
    if text == "undefined":
        return None
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def place_shown(page, explorer):
    text = page.locator("output").inner_text()
    return explorer.thresholds.index(None if text == "alert on nothing" else float(text[2:]))


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_the_explorer_shows_the_librarys_validation_figures(visit):
    selection, result = full_study()
    explorer, page = selection.analysis.explorer, visit(result)
    last, badges = len(explorer.thresholds) - 1, set()
    assert place_shown(page, explorer) == explorer.chosen
    assert reading(page, "Caught") == selection.validation.tp != result.test.tp
    for stop in [*range(0, last, 41), last]:
        page.locator("#threshold").fill(str(stop))
        place = place_shown(page, explorer)
        assert place == last - stop
        assert reading(page, "Caught") == explorer.tp[place]
        assert reading(page, "False alerts") == explorer.fp[place]
        for name, error in (("alerts", 0), ("cost", 0.5), ("precision", 5e-4), ("recall", 5e-4)):
            expected = explorer.metrics[name][place]
            assert reading(page, name.title()) == pytest.approx(expected, abs=error * 1.001)
        badges.add(badge := page.locator(".slider .badge").inner_text())
        assert (badge == "misses a requirement") == (not explorer.feasible[place])
    assert {"meets the requirements", "misses a requirement"} <= badges
    page.get_by_role("button", name="Reset").click()
    assert place_shown(page, explorer) == explorer.chosen


def test_keys_and_clicks_move_the_explorer_of_a_lower_rule(visit):
    rows = frame(600)
    selection, _ = run(rows, rules={"low": {"score": "1 - p", "direction": "lower"}})
    explorer, page = selection.analysis.explorer, visit(selection)
    plot = page.locator(".slider .plot").first
    plot.scroll_into_view_if_needed()
    ring = plot.locator('use[style*="fill-opacity: 0"]')
    assert centre(plot.locator(".cursor")) == pytest.approx(centre(ring), abs=1)
    page.locator("#threshold").press("ArrowRight")
    assert place_shown(page, explorer) == explorer.chosen + 1
    threshold, rows = explorer.thresholds[explorer.chosen + 1], rows[rows.part == "validation"]
    assert reading(page, "Alerts") == (1 - rows.p <= threshold).sum()
    page.mouse.click(*centre(ring))
    assert place_shown(page, explorer) == explorer.chosen


def test_hostile_names_are_shown_and_not_run(visit):
    page = visit(hostile_study(), width=390)
    text = page.locator("main").inner_text()
    assert all(each in text for each in HOSTILE)
    assert page.title() != "run" and page.locator("img, b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_phone_needs_no_sideways_scrolling_and_can_read_the_charts(visit):
    page = visit(full_study()[1], width=390)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    tables = page.locator(".table").evaluate_all(
        "all => all.map(t => t.scrollWidth - t.clientWidth)"
    )
    sizes = page.locator("svg text").evaluate_all(
        "all => all.map(text => parseFloat(getComputedStyle(text).fontSize)"
        " * text.ownerSVGElement.getScreenCTM().a)"
    )
    assert max(tables) == 0 and min(sizes) >= 11


def test_the_answers_fit_the_first_screen_and_need_no_script(visit):
    selection, result = full_study()
    page = visit(result, java_script_enabled=False)
    box = page.locator("header").bounding_box()
    assert box["y"] + box["height"] <= 800
    assert reading(page, "Caught") == selection.validation.tp
    assert page.locator("#threshold").is_hidden()


def test_printing_shows_the_chosen_threshold(visit):
    selection, result = full_study()
    page = visit(result)
    page.locator("#threshold").fill("0")
    assert page.pdf().startswith(b"%PDF")
    assert place_shown(page, selection.analysis.explorer) == selection.analysis.explorer.chosen
