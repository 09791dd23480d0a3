"""Worked studies. They use the ordinary plan, `select` and `test`."""

from importlib.resources import files
from pathlib import Path

from cutline.api import select
from cutline.atomic import replacing
from cutline.demos import capacity
from cutline.demos.data import FILES
from cutline.errors import InputError
from cutline.plan.plan import Plan
from cutline.views.final import result_page
from cutline.views.page import Page
from cutline.views.selection import selection_page


def run_demo(name: str, path: Path, *, ledger: Path | None = None) -> list[Page]:
    """Write a demo's plan at `path` with its data, then select, test and report.

    Files that the user has edited are kept, and the test is then left for the user to open.
    """
    contents = FILES[name]() | {path.name: (files(__name__) / f"{name}.toml").read_bytes()}
    edited = [file for file, content in contents.items() if _place(path.with_name(file), content)]
    plan = Plan.load(path)
    selection = select(plan, ledger=ledger)
    pages = [selection_page(selection)]
    if edited:
        selection.report(path.with_name("report.html"))
        pages[0].heading("Your changes were kept")
        pages[0].say(f"You edited {' and '.join(edited)}, so the demo stops before the test.")
        return pages
    result = selection.open_test()
    result.report(path.with_name("report.html"))
    pages.append(result_page(result))
    if name == "capacity":
        pages.append(capacity.steps(plan, selection, result, ledger))
    return pages


def _place(path: Path, content: bytes) -> bool:
    """Write a file unless it exists. True if it does, with other content."""
    try:
        if path.exists():
            return path.read_bytes() != content
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another --dir.") from None
    with replacing(path) as draft:
        draft.write_bytes(content)
    return False
