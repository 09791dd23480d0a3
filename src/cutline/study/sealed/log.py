"""The ledger as a list."""

from os import PathLike
from pathlib import Path

from cutline.ledger.history import conflicts
from cutline.ledger.records import event_of
from cutline.ledger.store import Ledger
from cutline.results.seal import Log


def log(*, ledger: str | PathLike[str] | None = None, folder: Path | None = None) -> Log:
    """List the selections and openings, and any test that was opened on two branches.

    Parameters
    ----------
    ledger
        The ledger's folder. By default, the one that a plan in `folder` would use.
    folder
        By default, the working directory.
    """
    store = Ledger.find(ledger, folder or Path.cwd())
    store.refresh()
    events = {name: event_of(name, record) for name, record in store.records.items()}
    return Log(
        ledger=str(store.folder),
        events=list(events.values()),
        conflicts=[[events[name] for name in names] for names in conflicts(store.records)],
    )
