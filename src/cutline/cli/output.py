"""Results to standard output; notes and progress to standard error."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from cutline import progress
from cutline.views.format import plain
from cutline.views.page import Page

EVIDENCE_AGAINST = 5  # the exit code for a complete result that shows a failure


def write(text: str) -> None:
    """A result, to standard output, as UTF-8 whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.rstrip("\n").encode(errors="backslashreplace") + b"\n")
    sys.stdout.flush()


def show(page: Page) -> None:
    write(page.text(colour=sys.stdout.isatty() and not os.environ.get("NO_COLOR")))


def show_json(result: object) -> None:
    write(msgspec.json.format(msgspec.json.encode(result), indent=2).decode())


def note(text: str) -> None:
    print(plain(text, lines=True), file=sys.stderr)


def command_line(command: str, plan: Path, ledger: Path | None = None, spark: bool = False) -> str:
    """A command that the user can paste."""
    name, *options = command.split()
    moved = ["--ledger", str(ledger)] if ledger else []
    return shlex.join(["cutline", name, str(plan), *options, *moved, *["--spark"] * spark])


@contextmanager
def working(task: str) -> Iterator[None]:
    """On a terminal, show the time taken and the rows read so far."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), task, TimeElapsedColumn(), "{task.completed:,.0f} rows scanned")
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        scanned = bar.add_task(task, total=None)
        with progress.watched(lambda count: bar.advance(scanned, count)):
            yield
