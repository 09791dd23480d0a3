"""The `cutline` command. Each subcommand is one library call and a view of its result."""

import atexit
import gc
import os
import sys

from cutline.cli import deploy, ledger, start, study, sweep
from cutline.cli.app import app, note
from cutline.errors import CutlineError

for _command in (
    start.demo,
    start.init,
    study.check,
    study.select,
    study.test,
    study.report,
    deploy.export,
    deploy.apply,
    deploy.monitor,
    ledger.log,
    ledger.verify,
    sweep.sweep,
    start.schema,
):
    app.command()(_command)


def main() -> None:
    """The program. Unlike `run`, it takes the process for its own."""
    # A command makes few cycles, and the search for them would take a tenth of a small study.
    gc.disable()
    atexit.register(gc.freeze)
    # NumPy's linear algebra is hardly used, and its idle threads would spin beside ours.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    run()


def run() -> None:
    try:
        app(prog_name="cutline")
    except CutlineError as error:
        note(f"Error: {error}")
        sys.exit(error.exit_code)
