"""A document as one self-contained page, or as a fragment for a notebook."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from cutline.views.format import plain
from cutline.views.report.blocks import Document, as_cell
from cutline.views.report.charts import Chart

if TYPE_CHECKING:
    from cutline.views.report.drawing import Drawing


def page(document: Document) -> str:
    """The page's own policy lets it run its one script and fetch nothing."""
    script = _asset("slider.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    styles = _asset("blocks.css") + _asset("page.css")
    template = _templates().get_template("page.html")
    return template.render(document=document, styles=styles, script=script, digest=digest)


def fragment(document: Document) -> str:
    """The first screen, with styles that reach nothing around it."""
    template = _templates().get_template("fragment.html")
    return template.render(document=document, styles=_asset("blocks.css"))


def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "templates" / name).read_text(encoding="utf-8"))


def _draw(chart: Chart) -> "Drawing":
    from cutline.views.report.drawing import draw  # Matplotlib is slow to import

    return draw(chart)


def _printable(value: object) -> object:
    """Applied to all that a template prints, before it is escaped."""
    return plain(value, lines=True) if type(value) is str else value


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"draw": _draw, "cell": as_cell, "kind": lambda b: type(b).__name__}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment
