"""Does one entry really beat another?"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from escbench.errors import UserError
from escbench.folders import PathLike
from escbench.results import metrics, statistics
from escbench.results.entries import Entry, group_entries
from escbench.results.run import Run
from escbench.workflows.runs import open_store

if TYPE_CHECKING:
    from escbench.registry.discovery import Plugin

Side = str | Entry | Run | Iterable[Run]


def compare(
    a: Side,
    b: Side,
    *,
    metric: str = metrics.DEFAULT,
    condition: str | None = None,
    dataset: PathLike | None = None,
    plugins: "Plugin | Iterable[Plugin]" = (),
    data: PathLike | None = None,
    home: PathLike | None = None,
    cache: PathLike | None = None,
) -> statistics.Comparison:
    """The paired difference in `metric`, a less b, with its 95% interval and p-value.

    Each side is a stored entry's id, prefix or model name, or the runs of one entry. With a
    `condition` or a `dataset`, both are scored as `evaluate` does, and those scores are compared.
    """
    metrics.get(metric)  # a wrong name is refused before anything is scored
    if condition or dataset:
        from escbench.workflows.evaluate import evaluate_pair  # it loads torch

        pair = evaluate_pair(
            a, b, condition, dataset, plugins=plugins, data=data, home=home, cache=cache
        )
        return statistics.compare(*pair, metric)
    return statistics.compare(entry_of(a, home, b), entry_of(b, home, a), metric)


def entry_of(side: Side, home: PathLike | None, other: Side | None = None) -> Entry:
    """A name that fits several entries means the one that can be compared with `other`."""
    if isinstance(side, Entry):
        return side
    if isinstance(side, str):
        return open_store(home).find_entry(side, rival=other if isinstance(other, str) else None)
    entries = group_entries([side] if isinstance(side, Run) else side)
    if not entries:
        raise UserError("These runs have no score. Give runs that were tested, not final ones.")
    if len(entries) > 1:
        raise UserError(
            f"These runs make {len(entries)} entries. Give runs that differ only in seed."
        )
    return entries[0]
