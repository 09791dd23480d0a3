"""A selection or a test result as a page, as Markdown, or as a notebook's summary.

Each draws the stored result and nothing else. To write another kind of page, put its blocks in a
`blocks.Document` and pass that to `html.page` or `markdown.markdown`.
"""

from dataclasses import replace

from cutline.results.final import TestResult
from cutline.results.selection import Selection
from cutline.views.report import choice, drift, explorer, html, load, probabilities, record, slices
from cutline.views.report.blocks import Document
from cutline.views.report.markdown import markdown
from cutline.views.report.summary import summary
from cutline.views.report.wording import selection_of

__all__ = ["notebook_html", "render_html", "render_markdown"]


def render_html(result: Selection | TestResult) -> str:
    """One self-contained page that works offline."""
    return html.page(_document(result))


def render_markdown(result: Selection | TestResult) -> str:
    """The same report without its charts, for a pull request."""
    return markdown(_document(result))


def notebook_html(result: Selection | TestResult) -> str:
    """The report's first screen, without scripts or charts."""
    return html.fragment(summary(result))


def _document(result: Selection | TestResult) -> Document:
    selection = selection_of(result)
    sections = [
        record.limitations(result),
        choice.assurance(result),
        choice.performance(result),
        choice.candidates(selection),
        explorer.thresholds(selection),
        load.capacity(result),
        slices.slices(result),
        drift.over_time(result),
        drift.shift(selection),
        probabilities.calibration(selection),
        probabilities.other_rates(result),
        record.data(result),
        record.provenance(result),
    ]
    return replace(
        summary(result),
        sections=[each for each in sections if each.blocks],
        footer=f"Written by cutline {result.version} from the stored result.",
    )
