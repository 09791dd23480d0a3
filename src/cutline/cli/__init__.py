"""The `cutline` command. Each subcommand is one library call and a view of its result."""

import atexit
import gc
import os
import sys

import click

from cutline.cli import deploy, ledger, start, study, sweep
from cutline.cli.output import note
from cutline.errors import CutlineError
from cutline.version import VERSION


class _InOrderOfUse(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrderOfUse,
    commands=[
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
        start.completion,
    ],
    context_settings={
        "help_option_names": ["-h", "--help"],
        "show_default": True,
        "max_content_width": 100,
    },
)
@click.version_option(VERSION, message="cutline %(version)s")
def app() -> None:
    """Turn scores into a decision rule that you can defend.

    To see it work, run `cutline demo`. To begin with your own rows, run `cutline init`.
    """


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
        app(prog_name="cutline", windows_expand_args=False)
    except CutlineError as error:
        note(f"Error: {error}")
        sys.exit(error.exit_code)
    except OSError as error:  # such as a full disk behind standard output
        note(f"Error: {error}")
        sys.exit(CutlineError.exit_code)
