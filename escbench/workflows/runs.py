"""Read the stored results."""

from __future__ import annotations

from typing import TYPE_CHECKING

from escbench.folders import Folders, PathLike
from escbench.results.notebook import Runs
from escbench.results.store import Store

if TYPE_CHECKING:
    from escbench.results.entries import Entry
    from escbench.results.run import Run
    from escbench.results.summary import Summary


def open_store(home: PathLike | None = None) -> Store:
    return Store(Folders.resolve(home=home).home)


def runs(*, home: PathLike | None = None) -> list[Run]:
    """Every stored run with its predictions, the oldest first."""
    return Runs(open_store(home).runs())


def summaries(
    *, model: str | None = None, dataset: str | None = None, home: PathLike | None = None
) -> list[Summary]:
    """The objects of `escbench results --json`: quick to get, and ready for a data frame."""
    return [
        with_estimate(each.summary, home)
        for each in open_store(home).listing()
        if model in (None, each.model, each.summary["model"])
        and dataset in (None, each.summary["dataset"])
    ]


def with_estimate(run: Summary, home: PathLike | None = None) -> Summary:
    """A stored run's summary. A final model's gains the score of the same settings, if they ran."""
    if run["accuracy"] is not None:
        return run
    from escbench.results.counterpart import estimate_of

    store = open_store(home)
    return run | {"estimate": estimate_of(store, store.find(run["id"]))}


def find_run(run: str, *, home: PathLike | None = None) -> Run:
    """The run with this id, unique prefix of an id, or unambiguous model name."""
    return open_store(home).find(run)


def find_entry(entry: str, *, home: PathLike | None = None) -> Entry:
    """All seeds of the entry that has this model name or id, or a run with this id."""
    return open_store(home).find_entry(entry)
